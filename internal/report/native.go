package report

import (
	"fmt"
	"strings"

	"floorplan/internal/advise"
	"floorplan/internal/phrase"
	"floorplan/internal/report/page"
)

const nativeTitle = "With the table's own engine"

// native gives the statement by which Spark would order the table, never wrapped, for copying.
func native(t *Text, a *advise.Advice) {
	if a.Native == nil {
		return
	}
	t.Heading(nativeTitle)
	paragraph(t.Line, "  ", "  ", nativeSummary(a))
	for line := range strings.SplitSeq(a.Native.SQL, "\n") {
		t.Line("    %s", line)
	}
	paragraph(t.Note, "  ", "  ", a.Native.Note)
}

func nativeSection(a *advise.Advice) page.Section {
	return page.Section{Title: nativeTitle, Intro: phrase.Sentences(nativeSummary(a), a.Native.Note), Code: a.Native.SQL}
}

func nativeSummary(a *advise.Advice) string {
	const noticeable = 0.02
	n := a.Native
	var only string
	if n.Only != "" {
		only = fmt.Sprintf("floorplan may not change this table (%s).", n.Only)
	}
	ours := fmt.Sprintf("floorplan's %s layout would skip no more than that.", a.Layout)
	if n.OursSaves > noticeable*n.BytesPerQuery {
		ours = fmt.Sprintf("floorplan's %s layout would save a further %s a query, %s of that.", a.Layout, phrase.Bytes(n.OursSaves), phrase.Percent(n.OursSaves/n.BytesPerQuery))
	}
	return phrase.Sentences(only, fmt.Sprintf("The best that Spark can express is %s, under which a query would read %s (predicted), which is %s.",
		n.Layout, phrase.Bytes(n.BytesPerQuery), phrase.Change(a.BytesBefore, n.BytesPerQuery)), ours)
}
