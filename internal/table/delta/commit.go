package delta

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"
	"uuid"

	"floorplan/internal/storage"
	"floorplan/internal/table"
)

const (
	engineInfo = "floorplan"
	// commitAttempts bounds the races with appenders that a commit may lose.
	commitAttempts = 100
	lookupTimeout  = time.Minute
)

// transaction commits on top of the state that was read, perhaps several times.
type transaction struct {
	*Table
	read *state
	// seen is the last version whose commit has been checked against ours.
	seen int64
	// touched holds the files that others have added or removed since read, with the version.
	touched map[string]int64
}

func (t *Table) transact(read *state, options table.CommitOptions) (*transaction, error) {
	if err := read.protocol.checkWritable(); err != nil {
		return nil, err
	}
	if strings.HasPrefix(t.root, "s3") && !options.SafeWriters {
		return nil, errors.New("on S3, a Delta writer that locks elsewhere (DynamoDB, Databricks) can overwrite floorplan's commit " +
			"and so double rows: pass --safe-writers once every other writer uses conditional puts or is paused")
	}
	return &transaction{Table: t, read: read, seen: read.version, touched: map[string]int64{}}, nil
}

// commit swaps files without changing rows. Having lost a race it reads the winner, and tries the
// next version unless the winner touched one of our files or changed the table's definition.
func (x *transaction) commit(ctx context.Context, info commitInfo, removed, added []*fileAction) error {
	info.EngineInfo, info.TxnID = engineInfo, uuid.New().String()
	info.ReadVersion, info.IsolationLevel = &x.read.version, "SnapshotIsolation"
	for range commitAttempts {
		if err := x.catchUp(ctx); err != nil {
			return err
		}
		if err := x.checkUntouched(removed, added); err != nil {
			return err
		}
		if err := x.stamp(ctx, &info); err != nil {
			return err
		}
		data, err := encodeActions(swap(info, removed, added))
		if err != nil {
			return err
		}
		if won, err := x.publish(ctx, data); won || err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: other writers won %d commits in a row; try again at a quieter time", table.ErrConflict, commitAttempts)
}

func swap(info commitInfo, removed, added []*fileAction) []action {
	actions := []action{{CommitInfo: &info}}
	for _, file := range removed {
		// A remove repeats the exact path and vector. It keeps the statistics too, for Undo.
		remove := *file
		remove.DataChange, remove.ExtendedFileMetadata = false, true
		remove.ModificationTime, remove.DeletionTimestamp = 0, info.Timestamp
		// Empty text is NULL too, and deltalake 1.5 cannot vacuum a table that has a null in a remove.
		remove.PartitionValues = spellNulls(file.PartitionValues, new(""))
		actions = append(actions, action{Remove: &remove})
	}
	for _, file := range added {
		actions = append(actions, action{Add: file})
	}
	return actions
}

func spellNulls(partition map[string]*string, null *string) map[string]*string {
	spelled := map[string]*string{}
	for key, text := range partition {
		if spelled[key] = text; text == nil || *text == "" {
			spelled[key] = null
		}
	}
	return spelled
}

// catchUp reads the commits that others have made since the last look.
func (x *transaction) catchUp(ctx context.Context) error {
	found, err := x.list(ctx)
	if err != nil {
		return err
	}
	if head := found.commits[x.read.version]; found.latest < x.seen || !head.Same(x.read.head) {
		return fmt.Errorf("%w: its log was replaced; run again", table.ErrConflict)
	}
	for e, err := range x.entries(ctx, x.seen+1, found.latest) {
		if err != nil {
			return err
		}
		if err := x.note(e); err != nil {
			return err
		}
		x.seen = e.version
	}
	return nil
}

func (x *transaction) note(e entry) error {
	for _, each := range e.actions {
		if each.Metadata != nil || each.Protocol != nil {
			return fmt.Errorf("%w: version %d changed its schema, properties or protocol; run again", table.ErrConflict, e.version)
		}
		if file := each.file(); file != nil {
			key, err := x.keyOf(file)
			if err != nil {
				return err
			}
			x.touched[key.location] = e.version
		}
	}
	return nil
}

func (x *transaction) checkUntouched(lists ...[]*fileAction) error {
	for _, files := range lists {
		for _, file := range files {
			key, err := x.keyOf(file)
			if err != nil {
				return err
			}
			if version, touched := x.touched[key.location]; touched {
				return fmt.Errorf("%w: version %d deleted from, updated or rewrote %s; run again", table.ErrConflict, version, file.Path)
			}
		}
	}
	return nil
}

// stamp sets the commit's time. An in-commit timestamp must exceed the one before it.
func (x *transaction) stamp(ctx context.Context, info *commitInfo) error {
	info.Timestamp = time.Now().UnixMilli()
	if !x.read.stampsCommits() {
		return nil
	}
	previous, err := x.readActions(ctx, x.entryLocation(x.seen))
	info.InCommitTimestamp = max(info.Timestamp, infoOf(previous).InCommitTimestamp+1)
	return err
}

// publish tries to write the next version. After any error it reads that version back, even
// if interrupted: the entry is ours if it has our bytes, which hold a random transaction id.
func (x *transaction) publish(ctx context.Context, data []byte) (won bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	location := x.entryLocation(x.seen + 1)
	if failure := x.store.PutIfAbsent(ctx, location, data); failure != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
		defer cancel()
		winner, err := storage.ReadAll(ctx, x.store, location)
		switch {
		case errors.Is(err, fs.ErrNotExist) && (!storage.Remote(location) || errors.Is(failure, fs.ErrPermission)):
			return false, failure
		case err != nil: // on a store, the request may yet arrive
			return false, fmt.Errorf("%w (%w): the rows are safe either way, and the new files are kept; look for %s",
				table.ErrUnknownOutcome, failure, location)
		case !bytes.Equal(winner, data):
			return false, nil
		}
	}
	x.seen++
	return true, nil
}
