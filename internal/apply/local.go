package apply

import (
	"context"
	"os"

	"floorplan/internal/pq/codec"
	"floorplan/internal/progress"
	"floorplan/internal/rewrite"
	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// local rewrites in this process.
type local struct{}

func (local) Prepare(_ context.Context, work *Work) (RewriteFunc, error) {
	_, err := codec.Named(work.Compression)
	return work.rewriteHere, err
}

func (w *Work) rewriteHere(ctx context.Context, parts []Part, staging table.Replacement) (staged []table.Staged, err error) {
	job := rewrite.Job{
		Schema: w.Snapshot.Schema, Output: placed{staging, parts}, Bloom: w.Bloom,
		Compression: w.Compression, SkipCheck: w.SkipCheck, Memory: w.Memory(),
		BasicEncodings: w.basicEncodings(),
	}
	if job.SpillDir, err = spillFolder(ctx, staging); err != nil {
		return nil, err
	}
	var bytes int64
	for _, part := range parts {
		job.Parts = append(job.Parts, rewrite.Part{Files: part.Files, Layout: part.Placer.Layout, Sizes: part.Sizes})
		bytes += bytesOf(part.Files)
	}
	job.Progress = progress.Start(ctx, "Rewriting "+w.Snapshot.Name, bytes)
	defer job.Progress.Done()
	result, err := rewrite.Run(ctx, job)
	for _, file := range result.Files {
		staged = append(staged, file.Staged)
	}
	return staged, err
}

// spillFolder prefers the destination's disk, since the system's temporary folder is often small
// or in memory. It gives "" for that folder.
func spillFolder(ctx context.Context, staging table.Replacement) (string, error) {
	scratch, err := staging.Scratch(ctx)
	if err != nil || storage.Remote(scratch) || os.Getenv("TMPDIR") != "" {
		return "", err
	}
	return scratch, os.MkdirAll(scratch, 0o700)
}

// placed turns the rewriter's index of a part into the part's own number and name.
type placed struct {
	staging table.Replacement
	parts   []Part
}

func (p placed) Create(ctx context.Context, place table.Place) (table.Staged, storage.Writer, error) {
	return p.staging.Create(ctx, p.parts[place.Group].Claim(place))
}
