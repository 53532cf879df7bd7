package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/layout"
	"floorplan/internal/phrase"
	"floorplan/internal/progress"
	"floorplan/internal/schema"
	"floorplan/internal/spark"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
)

// sessionsAtOnce keeps a cluster busy through the last tasks of one partition.
const sessionsAtOnce = 4

// Cluster is a Rewriter that has Spark move the rows.
type Cluster struct {
	Open  func(context.Context) (spark.Session, error)
	Store storage.Store
}

func (w *Work) compile(ctx context.Context, part Part) (*spark.Program, error) {
	return spark.Compile(ctx, spark.Job{
		Schema: w.Snapshot.Schema, Files: part.Files, Placer: part.Placer, Sizes: part.Sizes,
		Bloom: w.Bloom, Compression: w.Compression, SkipCheck: w.SkipCheck, BasicEncodings: w.basicEncodings(),
	})
}

// eachPart joins what some parts give, in their order.
func eachPart[T any](ctx context.Context, parts []Part, do func(context.Context, Part) ([]T, error)) ([]T, error) {
	results := make([][]T, len(parts))
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(sessionsAtOnce)
	for i, part := range parts {
		group.Go(func() (err error) {
			if err = working.Err(); err == nil {
				results[i], err = do(working, part)
			}
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(results...), err
}

// Prepare compiles every part, only to refuse what Spark cannot keep: a program is too large to hold on to.
func (c Cluster) Prepare(ctx context.Context, work *Work) (RewriteFunc, error) {
	_, err := eachPart(ctx, work.Parts, func(ctx context.Context, part Part) ([]table.Staged, error) {
		_, err := work.compile(ctx, part)
		return nil, err
	})
	return func(ctx context.Context, parts []Part, staging table.Replacement) ([]table.Staged, error) {
		scratch, err := staging.Scratch(ctx)
		if err != nil {
			return nil, err
		}
		return eachPart(ctx, parts, func(ctx context.Context, part Part) ([]table.Staged, error) {
			written, err := c.rewrite(ctx, work, part, storage.Join(scratch, fmt.Sprint(part.number)))
			if err != nil {
				return nil, err
			}
			return adopt(ctx, part, written, staging)
		})
	}, err
}

func (c Cluster) rewrite(ctx context.Context, work *Work, part Part, scratch string) ([]spark.Written, error) {
	program, err := work.compile(ctx, part)
	if err != nil {
		return nil, err
	}
	session, err := c.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err := session.Close(ctx); err != nil {
			progress.Warn(ctx, "%v", err)
		}
	}()
	return program.Run(ctx, session, c.Store, scratch)
}

func adopt(ctx context.Context, part Part, written []spark.Written, staging table.Replacement) (staged []table.Staged, err error) {
	if part.name != "" && len(written) > 1 {
		return nil, errors.New("the cluster split a file whose name must be kept")
	}
	staged = make([]table.Staged, len(written))
	for i, file := range written {
		if staged[i], err = staging.Adopt(ctx, file.Location, part.Claim(table.PlaceOf(part.Placer.Spec, i, file.Fences))); err != nil {
			return nil, err
		}
		staged[i].Size, staged[i].Rows = file.Size, file.Rows
	}
	return staged, nil
}

// script writes the work as a job for spark-sql. Nothing commits its files, so they make a plain folder.
func (j Job) script(ctx context.Context, work *Work, result Result) (string, error) {
	if slices.ContainsFunc(j.Snapshot.Schema, func(c schema.Column) bool { return c.Stored != nil && !slices.Equal(c.Stored, c.Path) }) {
		return "", errors.New("the table maps its column names, which a plain folder cannot do: use --spark instead of --emit")
	}
	sharers := map[string]int{}
	for _, part := range work.Parts {
		sharers[j.folderOf(part)]++
	}
	statements, err := eachPart(ctx, work.Parts, func(ctx context.Context, part Part) ([]string, error) {
		program, err := work.compile(ctx, part)
		if err != nil {
			return nil, err
		}
		to := j.folderOf(part)
		if sharers[to] > 1 { // or one part's files would replace another's
			to = storage.Join(to, fmt.Sprintf("part-%05d", part.number))
		}
		return program.Script(ctx, to)
	})
	if err != nil {
		return "", err
	}
	if j.addsFolders() {
		progress.Warn(ctx, "the job keeps each period in files of its own, but makes no key=value folders: --spark does")
	}
	if result.FilesKept > 0 && j.Snapshot.Format == table.Parquet {
		progress.Warn(ctx, "the job's folder will not be the whole table: it leaves out %s with no need of a rewrite", phrase.Plural(result.FilesKept, "file"))
	} else if j.bucketsForSpark() && result.FilesKept == 0 {
		like := *j.Snapshot
		like.Location = j.To
		statements = append(statements, j.register(ctx, &like)...)
	}
	return "-- A rewrite by floorplan, for Spark 4.1 or later: spark-sql -f FILE\n" +
		"-- It only reads the table. It replaces the folders that it writes to, and fails if their rows differ.\n" + terminated(statements), nil
}

func (j Job) folderOf(part Part) string {
	if j.Snapshot.Format == table.Parquet {
		return storage.Join(j.To, part.Files[0].Partition)
	}
	return storage.Join(j.To, folder.FoldersOf(j.Snapshot.Schema, part.Files[0]))
}

func terminated(statements []string) string {
	if statements == nil {
		return ""
	}
	return strings.Join(statements, ";\n") + ";\n"
}

// bucketsForSpark reports whether the job makes a folder that Spark can know as bucketed.
func (j Job) bucketsForSpark() bool {
	return j.Plan.Layout.Spec.Kind == layout.Bucket && j.To != "" && j.Snapshot.Format != table.Delta
}

// registerResult gives the statements that register the buckets which the job has published.
func (j Job) registerResult(ctx context.Context, result Result) (string, error) {
	if !j.bucketsForSpark() || result.FilesKept > 0 {
		return "", nil
	}
	published, err := folder.Open(j.Store, j.To).Snapshot(ctx)
	if err != nil {
		return "", fmt.Errorf("%s is complete, but could not be listed: %w", j.To, err)
	}
	return terminated(j.register(ctx, published)), nil
}

func (j Job) register(ctx context.Context, bucketed *table.Snapshot) []string {
	statements, err := spark.Register(ctx, bucketed, j.Snapshot.Name, j.Plan.Layout.Spec)
	if err != nil {
		progress.Warn(ctx, "Spark cannot be told of these buckets: %v", err)
	}
	return statements
}
