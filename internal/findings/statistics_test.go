package findings

import (
	"strings"
	"testing"

	"floorplan/internal/measure"
	"floorplan/internal/predicate"
	"floorplan/internal/sample"
	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/target"
	"floorplan/internal/value"
	"floorplan/internal/workload"
)

// urls is four files of URLs that share 40 characters, whose bounds are kept as the footers and the format keep them.
func urls(footers, format table.Statistics) Subject {
	const prefix = "https://example.com/a/very/long/shared/x"
	text := value.Type{Kind: value.String}
	columns := schema.Schema{{Path: schema.Path{"url"}, Type: text}}
	t, values := &measure.Table{Schema: columns}, value.Vector{Type: text}
	for _, letter := range []string{"a", "b", "c", "d"} {
		bounds := value.BoundsOf(value.OfString(prefix + letter + "0")).Merge(value.BoundsOf(value.OfString(prefix + letter + "9")))
		file := table.File{Size: 1e8, Bounds: []value.Bounds{format.Keep(text, bounds)}}
		t.Files = append(t.Files, measure.NewFile(file, columns, []table.Unit{{Rows: 1, Bytes: []int64{1e8}, Bounds: []value.Bounds{footers.Keep(text, bounds)}}}))
		values.Append(bounds.Min)
	}
	return Subject{
		Table: t, Snapshot: &table.Snapshot{Name: "pages", Statistics: []table.Statistics{format}, Native: &table.Native{}},
		Scans:   []workload.Scan{{Filter: predicate.In(0, predicate.OneOf(values.At(0))), Columns: []int{0}, Weight: 1}},
		Queries: 1, Engine: target.Generic(), Sample: sample.New(columns, 4, map[int]value.Vector{0: values}), RowBytes: []float64{1e8},
	}
}

func TestBoundsThatCannotPrune(t *testing.T) {
	var whole table.Statistics
	if found := urls(whole, whole).Find(); len(found) > 0 {
		t.Errorf("whole bounds gave %+v", found)
	}
	opens := 3 * target.Generic().OpenBytes
	for name, c := range map[string]struct {
		footers, format table.Statistics
		code            Code
		cure            string
		cost            float64
	}{
		"short in the footers": {table.Statistics{Characters: 16}, whole, TruncatedStatistics, "truncate.length", 0.75 * 1e8},
		"short in the format":  {whole, table.Statistics{Characters: 32, Property: "length", Setting: "64"}, TruncatedStatistics, "ALTER TABLE `pages`", opens},
		"absent in the format": {whole, table.Statistics{Omitted: true, Property: "columns", Setting: "url"}, MissingStatistics, "ALTER TABLE `pages`", opens},
	} {
		found := urls(c.footers, c.format).Find()
		if len(found) != 1 || found[0].Code != c.code || !strings.Contains(found[0].Cure, c.cure) || found[0].BytesPerQuery != c.cost {
			t.Errorf("%s: %+v", name, found)
		}
	}
}
