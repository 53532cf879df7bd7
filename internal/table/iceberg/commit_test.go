package iceberg

import (
	"context"
	"errors"
	"slices"
	"testing"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog/rest"
	icetable "github.com/apache/iceberg-go/table"

	"floorplan/internal/apply"
	"floorplan/internal/table"
	"floorplan/internal/table/tabletest"
)

// unreliable is a catalog whose first commit goes through a test's own function.
type unreliable struct {
	icetable.CatalogIO
	first func(send func() error) error
}

func (u *unreliable) CommitTable(ctx context.Context, name icetable.Identifier, requirements []icetable.Requirement, updates []icetable.Update) (icetable.Metadata, string, error) {
	first := u.first
	if u.first = nil; first == nil {
		return u.CatalogIO.CommitTable(ctx, name, requirements, updates)
	}
	return nil, "", first(func() error {
		_, _, err := u.CatalogIO.CommitTable(ctx, name, requirements, updates)
		return err
	})
}

func (l *lake) rewriteThrough(first func(send func() error) error) error {
	snapshot, err := inCatalog(&unreliable{l.catalog, first}, events).Snapshot(l.Context())
	must(l, err)
	_, err = apply.Run(l.Context(), tabletest.JobFor(l, snapshot, "sort(value)"))
	return err
}

func (l *lake) stagedFiles() (count int) {
	objects, err := l.store.List(l.Context(), l.load().Location())
	must(l, err)
	for _, object := range objects {
		if table.RunOf(object.Location) != "" {
			count++
		}
	}
	return count
}

var errTimeout = errors.New("gateway timeout")

func TestTheLastMomentBeforeACommit(t *testing.T) {
	for name, c := range map[string]struct {
		happens func(l *lake, send func() error) error
		want    error
	}{
		"an append":       {func(l *lake, send func() error) error { l.appendIDs(41, 50); return send() }, nil},
		"a delete":        {func(l *lake, send func() error) error { l.deleteByEquality(rowOf(1)); return send() }, table.ErrConflict},
		"a schema change": {func(l *lake, send func() error) error { l.AddNote(); return send() }, table.ErrConflict},
		"a lost answer":   {func(_ *lake, send func() error) error { return errors.Join(send(), errTimeout) }, nil},
		"a retry that loses to itself": {func(_ *lake, send func() error) error {
			return errors.Join(send(), send(), icetable.ErrCommitFailed)
		}, nil},
		"a lost request and an append": {func(l *lake, _ func() error) error { l.appendIDs(41, 50); return errTimeout }, nil},
		"no permission":                {func(*lake, func() error) error { return rest.ErrForbidden }, table.ErrUnsupported},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLake(t, nil)
			if err := l.rewriteThrough(func(send func() error) error { return c.happens(l, send) }); !errors.Is(err, c.want) {
				t.Fatalf("got %v, want %v", err, c.want)
			}
			l.checkRows()
			history, err := l.open().History(t.Context())
			must(t, err)
			commits, files := len(slices.DeleteFunc(history, func(e table.Event) bool { return !e.Ours })), l.stagedFiles()
			if c.want == nil && commits != 1 || c.want != nil && commits+files != 0 {
				t.Errorf("there are %d commits and %d files of ours", commits, files)
			}
		})
	}
}

func TestARequestThatArrivesLateFindsItsFiles(t *testing.T) {
	t.Parallel()
	l := newLake(t, nil)
	var late func() error
	err := l.rewriteThrough(func(send func() error) error { late = send; return errTimeout })
	if !errors.Is(err, table.ErrUnknownOutcome) {
		t.Fatalf("got %v", err)
	}
	l.checkRows()
	must(t, late())
	l.checkRows()
	l.expectSummary("engine-name", "floorplan")
}

func TestTheSpecChangesOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	l := newLake(t, nil)
	_, err := apply.Run(t.Context(), l.job("bucket(4, id)"))
	expectError(t, err, "--repartition")
	l.rewrite(l.job("partition(range(id, 10)) sort(value)"))
	if spec := l.load().Spec(); spec.ID() != 0 {
		t.Fatalf("the spec became %s", spec)
	}

	for _, text := range []string{"partition(range(id, 20)) bucket(2, value)", "bucket(3, value)"} {
		job := l.job(text)
		job.Repartition, job.CommitBytes = true, 1
		l.rewrite(job)
	}
	now, err := l.open().read(t.Context())
	must(t, err)
	fields := fieldsOf(now.Spec())
	if len(fields) != 4 || fields[2].Transform.String() != "truncate[20]" || fields[3].Transform.String() != "bucket[3]" {
		t.Fatalf("the spec is %s", now.Spec())
	}
	snapshot := l.snapshot()
	for _, file := range snapshot.Files {
		tuple := now.files[file.Location].File.Partition()
		for _, row := range tabletest.Read(t, snapshot.Schema, file) {
			for i, v := range map[int]int64{2: row.ID, 3: row.Value} {
				want := fields[i].Transform.Apply(ice.Optional[ice.Literal]{Val: ice.Int64Literal(v), Valid: true}).Val
				if got := fields[i].Transform.ToHumanStrType(ice.PrimitiveTypes.Int64, tuple[fields[i].FieldID]); got != want.String() {
					t.Errorf("%+v is in %s, not in %s", row, file.Partition, want)
				}
			}
		}
	}
	l.undo()
	l.undo()
	if spec := l.load().Spec(); spec.ID() != 0 {
		t.Errorf("after two undos the spec is %s", spec)
	}
}

func TestOnlyASortSetsTheSortOrder(t *testing.T) {
	t.Parallel()
	l := newLake(t, nil)
	for _, step := range []struct {
		spec                  string
		tableOrder, fileOrder int
	}{{"zorder(id, value)", 0, 0}, {"sort(value)", 1, 1}, {"sort(id)", 2, 2}, {"hilbert(id, value)", 2, 0}, {"sort(value)", 1, 1}} {
		l.rewrite(l.job(step.spec))
		now, err := l.open().read(t.Context())
		must(t, err)
		for _, task := range now.files {
			if order := now.SortOrder().OrderID(); order != step.tableOrder || *task.File.SortOrderID() != step.fileOrder {
				t.Fatalf("after %s the table has order %d and a file %d", step.spec, order, *task.File.SortOrderID())
			}
		}
	}
}

func TestMetadataIsNotWrittenBesideAnOddFolder(t *testing.T) {
	t.Parallel()
	l := newLake(t, nil)
	l.commit(func(tx *icetable.Transaction) error {
		return tx.SetProperties(ice.Properties{icetable.WriteMetadataPathKey: l.load().Location() + "/my lake"})
	})
	_, err := apply.Run(t.Context(), l.job("sort(value)"))
	expectError(t, err, "a URL escapes")
}
