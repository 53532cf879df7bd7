package advisor_test

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/synthetic"
	"floorplan/internal/storage"
	formats "floorplan/internal/table"
	"floorplan/internal/table/folder"
)

// sampled has other widths and units than BigQuery's. Nearly all its rows have one origin.
type sampled struct {
	TS     time.Time `parquet:"ts,timestamp(millisecond)"`
	UserID int32     `parquet:"user_id"`
	Origin string    `parquet:"origin"`
}

func adviseOnSample(t *testing.T, table synthetic.Table) (*advisor.Report, error) {
	t.Helper()
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]sampled, 20_000)
	for i := range rows {
		rows[i] = sampled{synthetic.Now.Add(-100 * 24 * time.Hour / 20_000 * time.Duration(i)), random.Int32N(5_000_000), "web"}
		if i%100 == 0 {
			rows[i].Origin = "app"
		}
	}
	path := filepath.Join(t.TempDir(), "t.parquet")
	if err := parquet.WriteFile(path, rows); err != nil {
		t.Fatal(err)
	}
	snapshot, err := folder.Open(storage.Disk{}, path).Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for i := range table.Queries {
		table.Queries[i].Count = 60
	}
	exports := read(t, table)
	return exports.Advise(t.Context(), advisor.Options{Samples: map[*catalog.Table]*formats.Snapshot{exports.Catalog.Tables[0]: snapshot}})
}

func TestTheReplayDecidesOnASample(t *testing.T) {
	for name, c := range map[string]struct {
		table       synthetic.Table
		layout      string
		least, most float64
	}{
		"it agrees with the rules": {table("", aDay+" AND user_id = $id", aDay), "partition(day(ts)) sort(user_id)", 0.004, 0.008},
		"it measures the history":  {table("", aDay), "partition(day(ts))", 0.009, 0.011},
		"it sees through a filter that passes nearly every row": {
			table("", "origin = 'web'", "origin = 'web' AND user_id = $id"), "sort(origin, user_id)", 0.49, 0.51,
		},
		"it finds nothing to gain": {table("", "origin = 'web'"), "none", 1, 1},
		"it overrules the rules":   {with(table("", "ts >= '2026-01-01' AND user_id = $id"), partitions(0, 20*gb)), "sort(user_id, ts)", 0, 0.005},
		"ingestion time is modelled": {
			table("PARTITION BY _PARTITIONDATE", "_PARTITIONDATE = '$day' AND user_id = $id"), "partition(day(_PARTITIONTIME)) sort(user_id)", 0.01, 0.05,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := adviseOnSample(t, c.table)
			if err != nil {
				t.Fatal(err)
			}
			a := r.Tables[0]
			if share := a.BytesPerQueryAfter / a.BytesPerQueryBefore; a.Basis != advisor.ByReplay || a.Layout != c.layout || share < c.least || share > c.most {
				t.Errorf("got %s, reading %g, because %v", a.Layout, share, a.Reasons)
			}
		})
	}
}

func TestASampleWithoutAFilterColumnIsRefused(t *testing.T) {
	if _, err := adviseOnSample(t, table("", "shop = $id")); err == nil || !strings.Contains(err.Error(), "lacks column shop") {
		t.Errorf("got %v", err)
	}
}
