package floorplan

import (
	"cmp"
	"context"
	"errors"

	"floorplan/internal/storage"
	"floorplan/internal/storage/cloud"
	"floorplan/internal/table"
	"floorplan/internal/table/delta"
	"floorplan/internal/table/folder"
	"floorplan/internal/table/iceberg"
)

// open finds out a table's format.
func (t Table) open(ctx context.Context) (table.Table, error) {
	if t.Location == "" {
		return nil, wrongOptions("name a table")
	}
	if t.Catalog != "" {
		opened, err := iceberg.Open(ctx, t.Catalog, t.Location)
		if errors.Is(err, iceberg.ErrAddress) {
			err = optionsError{err}
		}
		return opened, err
	}
	store := cloud.New()
	location, err := storage.Locate(t.Location)
	if err != nil {
		return nil, err
	}
	if iceberg.IsMetadataFile(location) {
		return iceberg.OpenFile(location), nil
	}
	if isDelta, err := delta.Exists(ctx, store, location); isDelta || err != nil {
		return delta.Open(store, location), err
	}
	return folder.Open(store, location), nil
}

// read opens a table and takes its snapshot, under the name that the log has for it.
func (t Table) read(ctx context.Context) (table.Table, *table.Snapshot, error) {
	opened, err := t.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := opened.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	snapshot.Name = cmp.Or(t.Name, snapshot.Name)
	return opened, snapshot, nil
}
