package folder_test

import (
	"slices"
	"strings"
	"testing"

	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
	"floorplan/internal/table/tabletest"
)

func TestSuite(t *testing.T) {
	tabletest.Run(t, tabletest.Format{
		New:      func(t *testing.T, store storage.Store, root string) tabletest.Writer { return pipeline{t, store, root} },
		OpenCopy: func(store storage.Store, root string) table.Table { return folder.Open(store, root) },
	})
}

// pipeline writes key=value folders.
type pipeline struct {
	t     *testing.T
	store storage.Store
	root  string
}

func (p pipeline) Open(store storage.Store) table.Table { return folder.Open(store, p.root) }

func (p pipeline) put(location string, rows []tabletest.Row) {
	tabletest.Must(p.t, p.store.Put(p.t.Context(), location, tabletest.Parquet(p.t, rows)))
}

func (p pipeline) Append(rows []tabletest.Row) {
	for key, rows := range tabletest.ByPartition(rows) {
		p.put(storage.Join(p.root, folder.Segment("region", key[0]), folder.Segment("shift", key[1]), table.NewRunID()+".parquet"), rows)
	}
}

func (p pipeline) snapshot() *table.Snapshot {
	snapshot, err := p.Open(p.store).Snapshot(p.t.Context())
	tabletest.Must(p.t, err)
	return snapshot
}

func (p pipeline) Delete(row tabletest.Row) {
	snapshot := p.snapshot()
	for _, file := range snapshot.Files {
		rows := tabletest.Read(p.t, snapshot.Schema, file)
		if at := slices.Index(rows, row); at >= 0 {
			p.put(file.Location, slices.Delete(rows, at, at+1))
		}
	}
}

func (p pipeline) DropRegion(region string) {
	for _, file := range p.snapshot().Files {
		if strings.HasPrefix(file.Partition, "region="+region+"/") {
			tabletest.Must(p.t, p.store.Remove(p.t.Context(), file.Location))
		}
	}
}

func (pipeline) AddNote()    {}
func (pipeline) Checkpoint() {}
