package iceberg

import (
	"cmp"
	"context"
	"slices"
	"time"

	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"floorplan/internal/table"
)

// What floorplan notes in the summaries of its snapshots.
const (
	// commitKey tells one commit from every other, so that its outcome can be looked up.
	commitKey = "floorplan.commit"
	// runKey is shared by the commits of one rewrite, and undoKey names the run that a commit undoes.
	runKey  = "floorplan.run"
	undoKey = "floorplan.undoes"
)

// lineage lists the snapshots that led to the current one and have not expired, newest first.
func lineage(loaded *icetable.Table) []icetable.Snapshot {
	current := loaded.CurrentSnapshot()
	if current == nil {
		return nil
	}
	return icetable.AncestorsOf(current.SnapshotID, loaded.SnapshotByID)
}

func summaryOf(snapshot icetable.Snapshot) ice.Properties {
	if snapshot.Summary == nil {
		return nil
	}
	return snapshot.Summary.Properties
}

// History implements table.Table.
func (t *Table) History(ctx context.Context) ([]table.Event, error) {
	loaded, err := t.load(ctx)
	if err != nil {
		return nil, err
	}
	var events []table.Event
	for _, snapshot := range slices.Backward(lineage(loaded)) {
		events = append(events, eventOf(snapshot))
	}
	return events, nil
}

func eventOf(snapshot icetable.Snapshot) table.Event {
	summary := summaryOf(snapshot)
	event := table.Event{
		Time: time.UnixMilli(snapshot.TimestampMs), Ours: summary[commitKey] != "",
		Writer:     cmp.Or(summary["engine-name"], summary["app-name"]),
		FilesAdded: summary.GetInt("added-data-files", 0), FilesRemoved: summary.GetInt("deleted-data-files", 0),
		BytesAdded: summary.GetInt64("added-files-size", 0), BytesRemoved: summary.GetInt64("removed-files-size", 0),
	}
	if snapshot.Summary != nil {
		event.Operation, event.Rewrite = string(snapshot.Summary.Operation), snapshot.Summary.Operation == icetable.OpReplace
	}
	return event
}
