package workload

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"floorplan/internal/progress"
	"floorplan/internal/querylog"
)

// batchBytes is how much SQL the reader hands over at a time.
const batchBytes = 256 << 10

// Read parses logs. It is an error for them to hold no query at all.
func Read(ctx context.Context, sources ...querylog.Source) (*Log, error) {
	step := progress.Start(ctx, "Reading queries", 0)
	defer step.Done()
	// Decoding files takes about as long as taking statements apart, so the two run side by side.
	batches := make(chan []querylog.Entry, 1)
	var err error
	go func() {
		defer close(batches)
		err = readBatches(ctx, sources, batches)
	}()
	log := &Log{}
	for batch := range batches {
		for i := 0; i < len(batch) && ctx.Err() == nil; i++ {
			log.Add(batch[i])
		}
		step.Add(int64(len(batch)))
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	if len(log.tallies()) == 0 {
		paths := make([]string, len(sources))
		for i, source := range sources {
			paths[i] = source.Path
		}
		return nil, fmt.Errorf("found no query in %s (%s): give a file of SQL, or an engine's query history",
			strings.Join(paths, ", "), cmp.Or(listOmissions(log.leftOut), "it is empty"))
	}
	return log, nil
}

func readBatches(ctx context.Context, sources []querylog.Source, batches chan<- []querylog.Entry) error {
	const entryBytes = 200
	var batch []querylog.Entry
	size := 0
	for _, source := range sources {
		err := querylog.Read(source, func(entry querylog.Entry) error {
			entry.Record = nil // The reader is about to reuse it.
			if batch, size = append(batch, entry), size+entryBytes+len(entry.SQL); size >= batchBytes {
				batches <- batch
				batch, size = make([]querylog.Entry, 0, len(batch)), 0
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	batches <- batch
	return nil
}
