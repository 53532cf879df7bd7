package delta

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"
	"uuid"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/layout"
	"floorplan/internal/pq"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
)

const footersAtOnce = 8

func (t *Table) begin(ctx context.Context, v *view, intent table.Intent) (table.Replacement, error) {
	if intent.Repartition {
		return nil, fmt.Errorf("changing a Delta table's partition columns is %w: leave out --repartition, and no file will span two periods", table.ErrUnsupported)
	}
	if intent.To == "" {
		x, err := t.transact(v.state, intent.CommitOptions)
		if err != nil {
			return nil, err
		}
		return &inPlace{table.NewStaging(t.store, t.root, intent, v.placeFolder), x, v, intent.Layout}, nil
	}
	if err := v.protocol.checkWritable(); err != nil {
		return nil, err
	}
	destination, err := folder.NewDestination(ctx, t.store, intent, folder.Source{Folder: t.root}, v.placeFolder)
	if err != nil {
		return nil, err
	}
	return &clone{destination, v}, nil
}

// placeFolder names a new file's folder as Spark would. Readers go by the log, not by the folder.
func (v *view) placeFolder(place table.Place) (string, error) {
	segments := make([]string, len(v.partitions))
	for n, i := range v.partitions {
		text := v.adds[place.Like.Location].partitionText(v.Schema[i])
		if text == "" {
			text = folder.NullText
		}
		segments[n] = folder.Segment(v.Schema[i].Stored[0], text)
	}
	return strings.Join(segments, "/"), nil
}

// describe makes the action that adds each staged file, from the file's own footer.
func (v *view) describe(ctx context.Context, root string, files []table.Staged) ([]*fileAction, error) {
	adds := make([]*fileAction, len(files))
	var readers errgroup.Group
	readers.SetLimit(footersAtOnce)
	for i, staged := range files {
		readers.Go(func() error {
			file, err := pq.Open(ctx, table.File{Location: staged.Location, Size: staged.Size, Open: staged.Open}, v.Schema)
			if err != nil {
				return err
			}
			defer file.Close()
			path, _ := storage.Below(root, staged.Location)
			adds[i] = &fileAction{
				Path: (&url.URL{Path: path}).EscapedPath(), Size: staged.Size, ModificationTime: time.Now().UnixMilli(),
				PartitionValues: v.adds[staged.Place.Like.Location].PartitionValues,
			}
			adds[i].Stats, err = statsOf(file, v.Snapshot)
			return err
		})
	}
	return adds, readers.Wait()
}

// inPlace commits to the table that was read.
type inPlace struct {
	*table.Staging
	transaction *transaction
	view        *view
	layout      layout.Spec
}

func (r *inPlace) Commit(ctx context.Context, change table.Change) error {
	if len(change.Removed)+len(change.Added) > 0 {
		if err := r.swap(ctx, change); err != nil {
			return err
		}
	}
	return table.SaveRecord(ctx, r.transaction.store, r.transaction.root, change)
}

func (r *inPlace) swap(ctx context.Context, change table.Change) error {
	added, err := r.view.describe(ctx, r.transaction.root, change.Added)
	if err != nil {
		return err
	}
	removed := make([]*fileAction, len(change.Removed))
	for i, file := range change.Removed {
		removed[i] = r.view.adds[file.Location]
	}
	info := optimizeInfo(r.layout, removed, added)
	info.Run = r.Run
	return r.Offer(ctx, change.Added, func() error {
		err := r.transaction.commit(ctx, info, removed, added)
		if err != nil && !errors.Is(err, table.ErrUnknownOutcome) {
			return table.Uncommitted{Cause: err}
		}
		return err
	})
}

// optimizeInfo is what DESCRIBE HISTORY shows.
func optimizeInfo(spec layout.Spec, removed, added []*fileAction) commitInfo {
	zOrderBy := []string{}
	if spec.Kind == layout.ZOrder {
		for _, column := range spec.Columns {
			zOrderBy = append(zOrderBy, column.String())
		}
	}
	columns, _ := json.Marshal(zOrderBy) // strings always encode
	info := commitInfo{
		Operation:  "OPTIMIZE",
		Parameters: map[string]string{"predicate": "[]", "zOrderBy": string(columns), "layout": spec.String()},
		Metrics:    map[string]string{},
	}
	for name, files := range map[string][]*fileAction{"numRemoved": removed, "numAdded": added} {
		var bytes int64
		for _, file := range files {
			bytes += file.Size
		}
		info.Metrics[name+"Files"], info.Metrics[name+"Bytes"] = strconv.Itoa(len(files)), strconv.FormatInt(bytes, 10)
	}
	return info
}

// clone writes a new Delta table with the definition of the one that was read, and no history.
type clone struct {
	*folder.Destination
	view *view
}

func (c *clone) Commit(ctx context.Context, change table.Change) error {
	if len(change.Removed) != len(c.view.Files) {
		return folder.ErrPartialCopy
	}
	added, err := c.view.describe(ctx, c.Draft, change.Added)
	if err != nil {
		return err
	}
	now := time.Now().UnixMilli()
	info := commitInfo{Timestamp: now, Operation: "CLONE", Parameters: map[string]string{}, EngineInfo: engineInfo}
	if c.view.stampsCommits() {
		info.InCommitTimestamp = now
	}
	definition := c.view.metadata
	definition.ID, definition.CreatedTime, definition.Format.Provider = uuid.New().String(), now, "parquet"
	definition.PartitionColumns = append([]string{}, definition.PartitionColumns...)
	definition.Configuration = map[string]string{}
	maps.Copy(definition.Configuration, c.view.metadata.Configuration)
	maps.DeleteFunc(definition.Configuration, namesVersion)
	actions := []action{{CommitInfo: &info}, {Protocol: c.view.protocol.normal()}, {Metadata: &definition}}
	for _, file := range added {
		file.DataChange = true
		actions = append(actions, action{Add: file})
	}
	data, err := encodeActions(actions)
	if err != nil {
		return err
	}
	return c.Publish(ctx, change, map[string][]byte{entryPath(0): data})
}

// namesVersion picks the properties that refer to the old table's history.
func namesVersion(key, _ string) bool {
	return strings.HasPrefix(key, "delta.inCommitTimestampEnablement") || key == "delta.requireCheckpointProtectionBeforeVersion"
}
