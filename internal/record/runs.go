package record

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// FileID tells a file by its name and size, which stay the same when a table is copied or moved.
// Two files in four billion pairs share one, at the worst cost of one file left unordered.
type FileID uint32

// IDOf gives a file's id.
func IDOf(location string, size int64) FileID {
	_, name := storage.Split(location)
	return FileID(xxh3.HashStringSeed(name, uint64(size)))
}

// Run is the files that one rewrite made. Those of one partition are in order among themselves.
type Run []FileID

// MarshalJSON packs the ids as base64, since a table may have very many files.
func (r Run) MarshalJSON() ([]byte, error) {
	packed, err := binary.Append(nil, binary.BigEndian, []FileID(r))
	if err != nil {
		return nil, err
	}
	return json.Marshal(packed)
}

// UnmarshalJSON undoes MarshalJSON.
func (r *Run) UnmarshalJSON(text []byte) error {
	var packed []byte
	err := json.Unmarshal(text, &packed)
	*r = make(Run, len(packed)/binary.Size(FileID(0)))
	_, short := binary.Decode(packed, binary.BigEndian, []FileID(*r))
	return errors.Join(err, short)
}

// RunOf numbers each file that floorplan wrote by its run, from 1.
func (r Record) RunOf() map[FileID]int {
	runOf := map[FileID]int{}
	for i, run := range r.Runs {
		for _, id := range run {
			runOf[id] = i + 1
		}
	}
	return runOf
}

// Resume starts a job with a stamp, and tells which of Stamped that job has already laid out.
func (r *Record) Resume(stamp table.Stamp) (finished func(table.File) bool) {
	if stamp != r.Stamp {
		r.Stamp, r.Stamped = stamp, nil
	}
	ids := slices.Sorted(slices.Values(r.Stamped))
	return func(file table.File) bool {
		_, found := slices.BinarySearch(ids, IDOf(file.Location, file.Size))
		return found
	}
}

// Rewritten is the record once a rewrite has swapped some of a snapshot's files for a new run.
func (r Record) Rewritten(snapshot *table.Snapshot, change table.Change) Record {
	sizes := Sizes(snapshot, change)
	left := func(run Run) Run {
		return slices.DeleteFunc(slices.Clone(run), func(id FileID) bool { return sizes[id] == 0 })
	}
	var runs []Run
	for _, run := range r.Runs {
		runs = append(runs, left(run))
	}
	var made Run
	r.Stamped = left(r.Stamped)
	for _, file := range change.Added {
		if file.Place.Name != "" && r.Stamp != "" {
			r.Stamped = append(r.Stamped, IDOf(file.Location, file.Size))
		}
		if !file.Place.AsItWas {
			made = append(made, IDOf(file.Location, file.Size))
		}
	}
	r.Runs = slices.DeleteFunc(append(runs, made), func(run Run) bool { return len(run) == 0 })

	const witnesses = 64
	ids := slices.Sorted(maps.Keys(sizes)) // ids are hashes, so the least are a fair sample
	r.Witnesses = map[FileID]int64{}
	for _, id := range ids[:min(len(ids), witnesses)] {
		r.Witnesses[id] = sizes[id]
	}
	return r
}

// Sizes lists the files that a snapshot has after a change.
func Sizes(snapshot *table.Snapshot, change table.Change) map[FileID]int64 {
	sizes := make(map[FileID]int64, len(snapshot.Files))
	for _, file := range snapshot.Files {
		sizes[IDOf(file.Location, file.Size)] = file.Size
	}
	for _, file := range change.Removed {
		delete(sizes, IDOf(file.Location, file.Size))
	}
	for _, file := range change.Added {
		sizes[IDOf(file.Location, file.Size)] = file.Size
	}
	return sizes
}
