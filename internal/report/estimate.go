package report

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"floorplan/internal/phrase"
	"floorplan/internal/rules"
)

// paragraphWidth is where prose wraps on a terminal.
const paragraphWidth = 100

// Estimate words a decision made from figures alone.
func Estimate(t *Text, e rules.Estimate) {
	switch e.Strategy {
	case rules.Sort:
		t.Verdict("Sort by %s.", strings.Join(e.Keys, ", then "))
	case rules.Curve:
		t.Verdict("Use a Hilbert curve over %s.", phrase.Plural(len(e.Keys), "column"))
	case rules.Bucket:
		t.Verdict("Bucket both tables by %s, in %d buckets.", e.Bucketing.Key, e.Bucketing.Buckets)
	case rules.None:
		t.Verdict("Do not cluster. %s", e.Reason.Explain())
	}
	for _, step := range e.Steps {
		t.Heading("%s", step.Question)
		paragraph(t.Line, "  ", "  ", step.Answer)
		paragraph(t.Note, "  ", "  ", step.Detail)
	}
	t.Gap()
	t.Note("Predicted from figures alone. `floorplan advise` replays a real log on a real table.")
}

// paragraph wraps prose into lines of one style, the first and the others each with their own prefix.
func paragraph(add func(format string, args ...any), first, others, prose string) {
	line, empty := first, true
	for word := range strings.FieldsSeq(prose) {
		switch {
		case empty:
			line, empty = line+word, false
		case runewidth.StringWidth(line+word) >= paragraphWidth:
			add("%s", line)
			line = others + word
		default:
			line += " " + word
		}
	}
	if !empty {
		add("%s", line)
	}
}
