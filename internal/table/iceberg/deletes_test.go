package iceberg

import (
	"errors"
	"slices"
	"testing"

	icetable "github.com/apache/iceberg-go/table"

	"floorplan/internal/apply"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
	"floorplan/internal/table/tabletest"
)

func eachKindOfDelete(t *testing.T, test func(l *lake, remove func(...tabletest.Row))) {
	for name, remove := range map[string]func(*lake, ...tabletest.Row){"position": (*lake).deleteByPosition, "equality": (*lake).deleteByEquality} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLake(t, nil)
			test(l, func(rows ...tabletest.Row) { remove(l, rows...) })
		})
	}
}

func TestDeletesAreAppliedAndDropped(t *testing.T) {
	eachKindOfDelete(t, func(l *lake, remove func(...tabletest.Row)) {
		remove(rowOf(2), rowOf(22))
		remove(rowOf(4))
		l.appendIDs(2, 2) // a delete does not reach a row that came after it
		l.checkRows()
		l.rewrite(l.job("sort(value)"))
		l.expectSummary("total-delete-files", "0")
	})
}

func TestADeleteFileStaysWhileAFileNeedsIt(t *testing.T) {
	eachKindOfDelete(t, func(l *lake, remove func(...tabletest.Row)) {
		remove(rowOf(2), rowOf(22))
		job := l.job("sort(value)")
		job.Groups = []apply.Group{{Files: job.Snapshot.Files[:1], Layout: job.Plan.Layout}}
		l.rewrite(job)
		l.expectSummary("total-delete-files", "1")
	})
}

func TestAnAppendDoesNotStopARewriteThatDropsDeletes(t *testing.T) {
	eachKindOfDelete(t, func(l *lake, remove func(...tabletest.Row)) {
		remove(rowOf(2))
		job := l.job("sort(value)")
		l.appendIDs(41, 50)
		l.rewrite(job)
	})
}

func TestADeleteAfterTheReadIsAConflict(t *testing.T) {
	eachKindOfDelete(t, func(l *lake, remove func(...tabletest.Row)) {
		job := l.job("sort(value)")
		remove(rowOf(2))
		if _, err := apply.Run(l.Context(), job); !errors.Is(err, table.ErrConflict) {
			l.Errorf("got %v, want a conflict", err)
		}
		l.checkRows()
	})
}

func TestARollbackOfADeleteIsAConflict(t *testing.T) {
	t.Parallel()
	l := newLake(t, nil)
	whole, all := l.load().CurrentSnapshot().SnapshotID, slices.Clone(l.want)
	l.deleteByPosition(rowOf(2))
	job := l.job("sort(value)")
	l.commit(func(tx *icetable.Transaction) error { return tx.RollbackToSnapshot(whole) })
	if _, err := apply.Run(t.Context(), job); !errors.Is(err, table.ErrConflict) {
		t.Errorf("got %v, want a conflict", err)
	}
	l.want = all
	l.checkRows()
}

func TestUndoKeepsDeletedRowsDeleted(t *testing.T) {
	eachKindOfDelete(t, func(l *lake, remove func(...tabletest.Row)) {
		remove(rowOf(2), rowOf(22))
		old := l.snapshot().Files
		l.rewrite(l.job("sort(value)"))
		l.appendIDs(41, 50)
		l.undo()
		l.expectSummary("total-position-deletes", "2")
		for _, file := range l.snapshot().Files {
			if slices.ContainsFunc(old, func(f table.File) bool { return f.Location == file.Location }) {
				l.Errorf("%s is live again, and expiring the snapshot that removed it would delete it", file.Location)
			}
		}
		l.rewrite(l.job("sort(id)"))
		l.expectSummary("total-delete-files", "0")
	})
}

func TestUndoAfterExpiryIsRefused(t *testing.T) {
	t.Parallel()
	l := newLake(t, nil)
	l.rewrite(l.job("sort(value)"))
	l.commit(func(tx *icetable.Transaction) error {
		return tx.ExpireSnapshots(icetable.WithRetainLast(1), icetable.WithOlderThan(1))
	})
	if _, err := l.open().Undo(t.Context(), table.CommitOptions{}); !errors.Is(err, errExpired) {
		t.Errorf("got %v", err)
	}
	l.checkRows()
}

func TestVectorsAreReadButRowLineageIsNotLost(t *testing.T) {
	t.Parallel()
	l := newLake(t, nil)
	l.commit(func(tx *icetable.Transaction) error { return tx.UpgradeFormatVersion(3) })
	l.deleteByVector(rowOf(7))
	l.checkRows()

	job := l.job("sort(value)")
	_, err := apply.Run(t.Context(), job)
	expectError(t, err, "row lineage")
	job.To = storage.Join(tabletest.Root(t), "copy")
	l.rewrite(job)
	copied, err := folder.Open(l.store, job.To).Snapshot(t.Context())
	must(t, err)
	var rows int
	for _, file := range copied.Files {
		rows += len(tabletest.Read(t, copied.Schema, file))
	}
	if rows != len(l.want) {
		t.Errorf("the copy has %d rows of %d", rows, len(l.want))
	}
}
