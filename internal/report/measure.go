package report

import (
	"floorplan/internal/measure"
	"floorplan/internal/phrase"
)

// Measured words what a log reads.
func Measured(t *Text, m measure.Measured) {
	if m.Against == nil {
		t.Verdict("%s per query on %s, of %s with no skipping.", phrase.Bytes(m.BytesPerQuery), m.Table, phrase.Bytes(m.UnprunedBytesPerQuery))
	} else {
		t.Verdict("%s per query on %s, against %s on %s: %s.", phrase.Bytes(m.BytesPerQuery), m.Table,
			phrase.Bytes(m.Against.BytesPerQuery), m.Against.Table, phrase.Change(m.Against.BytesPerQuery, m.BytesPerQuery))
	}
	t.Line("A query reads %s of %s, in %s of %s.", phrase.Count(m.GroupsPerQuery), phrase.Plural(m.Groups, "row group"),
		phrase.Count(m.FilesPerQuery), phrase.Plural(m.Files, "file"))
	if m.BloomBytesPerQuery > 0 {
		t.Line("It also reads %s of Bloom filters.", phrase.Bytes(m.BloomBytesPerQuery))
	}
	measuredShapes(t, m)
	t.Gap()
	t.Note("Measured from the files' statistics for the %s engine, on %s of the table; %s of the log's %s were understood.",
		m.Engine, phrase.Plural(m.Queries, "query"), phrase.Count(m.Coverage.Understood), phrase.Count(m.Coverage.Total))
}

func measuredShapes(t *Text, m measure.Measured) {
	t.Heading("Query shapes, costliest first")
	title, other := ">no skipping", map[string]float64{}
	for _, shape := range m.Shapes {
		other[shape.Text] = shape.UnprunedBytesPerQuery
	}
	if m.Against != nil {
		title = ">against"
		for _, shape := range m.Against.Shapes {
			other[shape.Text] = shape.BytesPerQuery
		}
	}
	var rows [][]string
	for _, shape := range m.Shapes[:min(len(m.Shapes), shownRows)] {
		rows = append(rows, []string{phrase.Count(shape.Queries), phrase.Bytes(shape.BytesPerQuery), phrase.Bytes(other[shape.Text]), Clip(shape.Text, shapeWidth)})
	}
	t.Table([]string{">queries", ">each reads", title, ""}, rows)
	andMore(t, len(m.Shapes))
}
