package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/storage"
)

const (
	logFolder = "_delta_log"
	// entriesAtOnce hides an object store's latency, and bounds how much of the log is in memory.
	entriesAtOnce = 16
)

// The groups are the version, and the number of parts of a checkpoint that has several.
var (
	commitName     = regexp.MustCompile(`^(\d{20})\.json$`)
	checkpointName = regexp.MustCompile(`^(\d{20})\.checkpoint(?:\.parquet|\.\d{10}\.(\d{10})\.parquet|\.[0-9a-fA-F-]{36}\.(?:json|parquet))$`)
)

// listing is what the log's folder holds. _last_checkpoint is only a hint, so it is not read.
type listing struct {
	latest  int64
	commits map[int64]storage.Object
	// checkpoint is the newest whole one, of version checkpointed, which is -1 without any.
	checkpoint   []storage.Object
	checkpointed int64
}

func (t *Table) list(ctx context.Context) (listing, error) {
	folder := storage.Join(t.root, logFolder)
	objects, err := t.store.List(ctx, folder)
	found := listing{latest: -1, checkpointed: -1, commits: map[int64]storage.Object{}}
	parts := map[[2]string][]storage.Object{}
	for _, object := range objects {
		name, _ := storage.Below(folder, object.Location)
		if match := commitName.FindStringSubmatch(name); match != nil {
			version := number(match[1])
			found.commits[version], found.latest = object, max(found.latest, version)
		} else if match := checkpointName.FindStringSubmatch(name); match != nil && object.Size > 0 {
			whole := []storage.Object{object}
			if key := [2]string{match[1], match[2]}; match[2] != "" {
				parts[key] = append(parts[key], object)
				whole = parts[key]
			}
			if int64(len(whole)) >= number(match[2]) {
				found.checkpoint, found.checkpointed = whole, number(match[1])
				found.latest = max(found.latest, found.checkpointed)
			}
		}
	}
	return found, err
}

// number reads digits that a pattern has matched, or none as zero.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

func entryPath(version int64) string { return fmt.Sprintf("%s/%020d.json", logFolder, version) }

func (t *Table) entryLocation(version int64) string { return storage.Join(t.root, entryPath(version)) }

// entry is one commit.
type entry struct {
	version int64
	actions []action
}

func (t *Table) readActions(ctx context.Context, location string) ([]action, error) {
	data, err := storage.ReadAll(ctx, t.store, location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the Delta log lacks %s: restore it from a backup", location)
	}
	if err != nil {
		return nil, err
	}
	actions, err := decodeActions(data)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): restore it from a backup", location, err)
	}
	return actions, nil
}

// entries reads the commits from version first to last, both included. It reads them by name,
// because a listing made during a commit may have a gap.
func (t *Table) entries(ctx context.Context, first, last int64) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		for ; first <= last; first += entriesAtOnce {
			batch := make([]entry, min(entriesAtOnce, last-first+1))
			var readers errgroup.Group
			for i := range batch {
				readers.Go(func() (err error) {
					batch[i].version = first + int64(i)
					batch[i].actions, err = t.readActions(ctx, t.entryLocation(batch[i].version))
					return err
				})
			}
			err := readers.Wait()
			for _, each := range batch {
				if !yield(each, err) || err != nil {
					return
				}
			}
		}
	}
}

// state is a table at one version.
type state struct {
	version int64
	// head is the version's log entry as listed, which tells the table from another made in its place.
	head     storage.Object
	protocol protocol
	metadata metadata
	files    map[fileKey]*fileAction
}

// stampsCommits reports whether each commit must state its own time.
func (s *state) stampsCommits() bool {
	return s.protocol.has(inCommitTimestamp) && strings.EqualFold(s.metadata.Configuration["delta.enableInCommitTimestamps"], "true")
}

// fileKey names a logical file: a delete removes a path with one vector and adds it with another.
type fileKey struct{ location, vector string }

func (t *Table) keyOf(file *fileAction) (fileKey, error) {
	location, err := locate(t.root, file.Path)
	return fileKey{location, file.Vector.id()}, err
}

// load replays the log from its newest checkpoint.
func (t *Table) load(ctx context.Context) (*state, error) {
	found, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	s := &state{version: found.latest, head: found.commits[found.latest], files: map[fileKey]*fileAction{}}
	for _, part := range found.checkpoint {
		if err := t.loadCheckpoint(ctx, s, part.Location); err != nil {
			return nil, err
		}
	}
	for e, err := range t.entries(ctx, found.checkpointed+1, found.latest) {
		if err != nil {
			return nil, err
		}
		if err := t.replay(s, e.actions); err != nil {
			return nil, err
		}
	}
	if s.metadata.SchemaString == "" || s.protocol.MinReaderVersion == 0 {
		return nil, fmt.Errorf("the Delta log of %s holds no schema or no protocol: restore it from a backup", t.root)
	}
	return s, s.protocol.checkReadable()
}

// replay applies a commit. Its actions have no order, so removes go first.
func (t *Table) replay(s *state, actions []action) error {
	for _, each := range actions {
		if each.Remove != nil {
			key, err := t.keyOf(each.Remove)
			if err != nil {
				return err
			}
			delete(s.files, key)
		}
	}
	return t.gather(s, actions)
}

// gather takes in all but removes, which in a checkpoint are only tombstones.
func (t *Table) gather(s *state, actions []action) error {
	for _, each := range actions {
		switch {
		case each.Protocol != nil:
			s.protocol = *each.Protocol
		case each.Metadata != nil:
			s.metadata = *each.Metadata
		case each.Add != nil:
			key, err := t.keyOf(each.Add)
			if err != nil {
				return err
			}
			if each.Add.PartitionValues == nil {
				each.Add.PartitionValues = map[string]*string{}
			}
			s.files[key] = each.Add
		}
	}
	return nil
}
