package table

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"floorplan/internal/storage"
)

// dying is a disk whose process is killed when it has emptied a run's folder, but not yet removed it.
type dying struct{ storage.Disk }

func (d dying) Remove(ctx context.Context, location string) error {
	entries, _ := os.ReadDir(location)
	if len(entries) == 0 {
		return d.Disk.Remove(ctx, location)
	}
	for _, entry := range entries {
		_ = os.RemoveAll(filepath.Join(location, entry.Name()))
	}
	return errors.New("killed")
}

func TestAKillWhileClearingUpCostsNoCommittedFile(t *testing.T) {
	ctx, root, flat := t.Context(), t.TempDir(), func(Place) (string, error) { return "", nil }
	killed := NewStaging(dying{}, root, Intent{}, flat)
	staged, writer, err := killed.Create(ctx, Place{})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(writer.Close(), killed.Offer(ctx, []Staged{staged}, func() error { return nil })); err != nil {
		t.Fatal(err)
	}
	if killed.Close(ctx) == nil {
		t.Fatal("the run was not killed")
	}
	next := NewStaging(storage.Disk{}, root, Intent{}, flat)
	if err := errors.Join(next.Start(ctx), next.Close(ctx)); err != nil {
		t.Fatal(err)
	}
	if left, err := (storage.Disk{}).List(ctx, root); err != nil || len(left) != 1 || left[0].Location != staged.Location {
		t.Errorf("the table's folder holds %v (%v), want its one committed file", left, err)
	}
}

func TestACommittedFileWithSpacesInItsNameOutlivesACrash(t *testing.T) {
	ctx, root, flat := t.Context(), t.TempDir(), func(Place) (string, error) { return "", nil }
	crashed := NewStaging(storage.Disk{}, root, Intent{}, flat)
	staged, writer, err := crashed.Create(ctx, Place{Name: "part-0-0-" + crashed.Run + ".sales 2026.parquet"})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(writer.Close(), crashed.Offer(ctx, []Staged{staged}, func() error { return nil }), crashed.claim.Close()); err != nil {
		t.Fatal(err)
	}
	next := NewStaging(storage.Disk{}, root, Intent{}, flat)
	if err := errors.Join(next.Start(ctx), next.Close(ctx)); err != nil {
		t.Fatal(err)
	}
	if left, err := (storage.Disk{}).List(ctx, root); err != nil || len(left) != 1 || left[0].Location != staged.Location {
		t.Errorf("the table's folder holds %v (%v), want its one committed file", left, err)
	}
}
