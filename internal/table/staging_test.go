package table

import (
	"errors"
	"os"
	"testing"

	"floorplan/internal/storage"
)

func TestOnlyWhatWasNeverCommittedIsDeleted(t *testing.T) {
	root, ctx := t.TempDir(), t.Context()
	begin := func() *Staging {
		return NewStaging(storage.Disk{}, root, Intent{}, func(Place) (string, error) { return "k=1", nil })
	}
	sequence := 0
	stage := func(s *Staging) []Staged {
		sequence++
		file, writer, err := s.Create(ctx, Place{Sequence: sequence})
		if err != nil || writer.Close() != nil {
			t.Fatal(err)
		}
		return []Staged{file}
	}
	offer := func(s *Staging, outcome error) []Staged {
		files := stage(s)
		if err := s.Offer(ctx, files, func() error { return outcome }); !errors.Is(err, outcome) {
			t.Fatal(err)
		}
		return files
	}
	closed, crashed, running := begin(), begin(), begin()
	kept := map[string][]Staged{
		"committed": offer(closed, nil), "of unknown outcome": offer(closed, ErrUnknownOutcome),
		"offered before a crash": offer(crashed, nil), "of a live run": stage(running),
	}
	deleted := map[string][]Staged{
		"refused": offer(closed, ErrConflict), "never offered": stage(closed), "staged before a crash": stage(crashed),
	}
	if err := errors.Join(closed.Close(ctx), crashed.claim.Close(), begin().Start(ctx)); err != nil {
		t.Fatal(err)
	}
	for what, files := range kept {
		if _, err := os.Stat(files[0].Location); err != nil {
			t.Errorf("a file %s was deleted", what)
		}
	}
	for what, files := range deleted {
		if _, err := os.Stat(files[0].Location); err == nil {
			t.Errorf("a file %s was left", what)
		}
	}
	if err := running.Close(ctx); err != nil {
		t.Fatal(err)
	}
}
