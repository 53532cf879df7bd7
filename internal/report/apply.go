package report

import (
	"strings"

	"floorplan/internal/apply"
	"floorplan/internal/phrase"
)

// Applied says what a rewrite did, or would do.
func Applied(t *Text, r apply.Result) {
	where := "in place"
	if r.To != "" {
		where = "to " + r.To
	}
	switch {
	case r.Parts == 0 && r.To == "":
		t.Verdict("Nothing to do: %s has no file left to rewrite as %s.", r.Table, r.Layout)
		return
	case r.DryRun:
		t.Verdict("Would rewrite %s %s as %s.", r.Table, where, r.Layout)
		t.Line("%s in %s would go into row groups of about %s.", phrase.Plural(r.Rows, "row"),
			filesOf(r.FilesRead, r.BytesRead), phrase.Plural(r.Sizes.GroupRows, "row"))
	default:
		t.Verdict("Rewrote %s %s as %s.", r.Table, where, r.Layout)
		t.Line("%s: %s became %s in %.1f s.", phrase.Plural(r.Rows, "row"),
			filesOf(r.FilesRead, r.BytesRead), filesOf(r.FilesWritten, r.BytesWritten), r.Seconds)
	}
	if r.FilesKept > 0 && r.To != "" {
		t.Line("Carried over unchanged: %s.", filesOf(r.FilesKept, r.BytesKept))
	} else if r.FilesKept > 0 {
		t.Line("Left alone: %s.", filesOf(r.FilesKept, r.BytesKept))
	}
	t.Note("%s", assurance(r))
	if r.Register != "" {
		t.Heading("Spark skips a join's shuffle only for a table in its catalog:")
		for line := range strings.Lines(r.Register) {
			t.Line("%s", strings.TrimSuffix(line, "\n"))
		}
	}
}

func assurance(r apply.Result) string {
	if r.DryRun {
		return "Nothing was written."
	}
	checked := "Rows were counted, but not read back."
	if r.Checked {
		checked = "Every row was read back and matched its source."
	}
	if r.To != "" {
		return checked + " The source is unchanged."
	}
	return checked + " " + phrase.Plural(r.Commits, "commit") + "; `floorplan undo` swaps the old files back until they expire."
}

func filesOf(files int, bytes int64) string {
	return phrase.Plural(files, "file") + " (" + phrase.Bytes(bytes) + ")"
}

// Undone says what an undo swapped.
func Undone(t *Text, r apply.Undone) {
	t.Verdict("Undid the last rewrite.")
	t.Line("Put back %s in place of %s. Rows appended since are kept.", filesOf(r.FilesRestored, r.BytesRestored), filesOf(r.FilesRemoved, r.BytesRemoved))
}
