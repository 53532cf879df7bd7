package rent

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"floorplan/internal/demo"
	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/rewrite"
	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
	"floorplan/internal/value"
)

const fileRows = 2000

// yard keeps Parquet files of the demo's events in the order of their random ids, with the real rewriter.
type yard struct {
	*testing.T
	schema schema.Schema
	key    int
}

func (y *yard) check(err error) {
	y.Helper()
	if err != nil {
		y.Fatal(err)
	}
}

// write is what another writer adds.
func (y *yard) write(events []demo.Event) table.File {
	path := filepath.Join(y.TempDir(), "new.parquet")
	y.check(demo.Write(path, events, fileRows))
	snapshot, err := folder.Open(storage.Disk{}, path).Snapshot(y.Context())
	y.check(err)
	y.schema = snapshot.Schema
	y.key, err = y.schema.Key(schema.Path{"order_id"})
	y.check(err)
	return snapshot.Files[0]
}

// order rewrites files into one order, in files of at most so many rows.
func (y *yard) order(files []table.File, rows int64) (ordered []measure.File, bytes float64) {
	byKey := layout.Layout{Spec: layout.Spec{Kind: layout.Sort, Columns: []schema.Path{y.schema[y.key].Path}}}
	result, err := rewrite.Run(y.Context(), rewrite.Job{
		Schema: y.schema, Parts: []rewrite.Part{{Files: files, Layout: byKey}}, Sizes: layout.Sizes{GroupRows: rows, FileRows: rows},
		Output: rewrite.Memory{}, SkipCheck: true,
	})
	y.check(err)
	for _, written := range result.Files {
		ordered, bytes = append(ordered, measure.NewFile(written.File(), y.schema, written.Footer.Units())), bytes+float64(written.Size)
	}
	return ordered, bytes
}

// mend puts each changed row in the file whose range it falls in, and gives the bytes rewritten.
func (y *yard) mend(files []measure.File, changed []demo.Event) (rewritten float64) {
	byFile := make([][]demo.Event, len(files))
	for _, event := range changed {
		i := slices.IndexFunc(files, func(f measure.File) bool { return value.OfInt(event.Order).Less(f.Whole.Bounds[y.key].Max) })
		byFile[(i+len(files))%len(files)] = append(byFile[(i+len(files))%len(files)], event)
	}
	for i, events := range byFile {
		if events != nil {
			mended, bytes := y.order([]table.File{files[i].File, y.write(events)}, 2*fileRows)
			files[i], rewritten = mended[0], rewritten+bytes
		}
	}
	if depth := (&measure.Table{Schema: y.schema, Files: files}).Inspect().Columns[y.key].Depth; depth > 1.001 {
		y.Fatalf("the order is not restored: a lookup reads %g files", depth)
	}
	return rewritten
}

func TestScatteredChangesCostWhatTheModelSays(t *testing.T) {
	const files, days = 32, 4
	for _, changesPerDay := range []int{3, 24, 200} {
		t.Run(fmt.Sprint(changesPerDay, " a day"), func(t *testing.T) {
			y := &yard{T: t}
			ordered, bytes := y.order([]table.File{y.write(demo.Events(0, files, fileRows))}, fileRows)
			var rewritten float64
			for day := range days {
				changed := demo.Events(files+day, 1, changesPerDay)
				rewritten += y.mend(ordered, changed)
			}
			row := bytes / (files * fileRows)
			model := Upkeep{TableBytes: bytes, UnitBytes: bytes / files}.Rent(Writes{ScatteredBytes: float64(changesPerDay) * row, ChangeBytes: row})
			t.Logf("rewritten over predicted: %.2f", rewritten/days/model)
			near(t, "the bytes rewritten a day", rewritten/days, model, 0.1)
		})
	}
}

func TestAppendsCostWhatTheModelSays(t *testing.T) {
	const days = 64
	y := &yard{T: t}
	var tiers [8][]table.File
	var rewritten, model, tableBytes float64
	for day := range days {
		batch := []table.File{y.write(demo.Events(day, 1, fileRows))}
		for tier := 0; batch != nil; tier++ {
			merged, bytes := y.order(batch, days*fileRows)
			if rewritten += bytes; tier == 0 {
				tableBytes += bytes
				model += Upkeep{TableBytes: tableBytes}.Rent(Writes{AppendedBytes: bytes})
			}
			if batch, tiers[tier] = nil, append(tiers[tier], merged[0].File); len(tiers[tier]) == tierFanout {
				batch, tiers[tier] = tiers[tier], nil
			}
		}
	}
	t.Logf("rewritten over predicted: %.2f", rewritten/model)
	near(t, "the bytes rewritten", rewritten, model, 0.25)
}
