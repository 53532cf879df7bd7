package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/progress"
	"floorplan/internal/sample"
	"floorplan/internal/search"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
	"floorplan/internal/target"
)

// Rewriter moves rows.
type Rewriter interface {
	// Prepare sees all the work before any is done, and may refuse it. It writes nothing.
	Prepare(ctx context.Context, work *Work) (RewriteFunc, error)
}

// RewriteFunc stages the live rows of some parts in new files and, unless the settings say otherwise,
// checks them against the old.
type RewriteFunc func(ctx context.Context, parts []Part, staging table.Replacement) ([]table.Staged, error)

// Work is a job with every choice made.
type Work struct {
	Snapshot *table.Snapshot
	Parts    []Part
	Sizes    layout.Sizes
	// Bloom lists, by schema index, the columns that get Bloom filters.
	Bloom []int
	Settings
}

// basicEncodings holds for Iceberg, since Spark's vectorised reader of it lacks the delta encodings.
func (w *Work) basicEncodings() bool { return w.Snapshot.Format == table.Iceberg }

// Part is files of one partition whose rows are laid out together.
type Part struct {
	Files []table.File
	// Rows counts deleted rows too.
	Rows   int64
	Placer *layout.Placer
	Sizes  layout.Sizes

	number int
	// originals are as in table.Place.
	originals []string
	// name, if set, must be the name of the part's one new file.
	name string
	// asItWas marks files that were not chosen, but that a copy must still write again.
	asItWas bool
}

// Claim completes the place of one of the part's new files, given its Sequence, Period and Bucket.
func (p Part) Claim(place table.Place) table.Place {
	place.Like, place.Originals = p.Files[0], p.originals
	place.Group, place.Name, place.AsItWas = p.number, p.name, p.asItWas
	return place
}

// Work chooses the job's parts. It writes nothing.
func (j Job) Work(ctx context.Context) (*Work, error) {
	work := &Work{Snapshot: j.Snapshot, Settings: j.Settings}
	if j.Footers != nil {
		j.footerAt = j.Footers.ByLocation()
	}
	for _, path := range j.Plan.Bloom {
		column, err := j.Snapshot.Schema.Key(path)
		if err != nil {
			return nil, err
		}
		work.Bloom = append(work.Bloom, column)
	}
	groups, err := j.groups(ctx)
	if err != nil {
		return nil, err
	}
	var rows, bytes int64
	for _, group := range groups {
		parts, err := j.partsOf(ctx, group)
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			part.originals = originalsOf(part.Files)
			part.number, rows, bytes = len(work.Parts), rows+part.Rows, bytes+bytesOf(part.Files)
			work.Parts = append(work.Parts, part)
		}
	}
	reader := target.Generic()
	reader.FileBytes = cmp.Or(j.FileBytes, reader.FileBytes)
	work.Sizes = search.CompleteSizes(j.Plan.Sizes, float64(bytes)/float64(max(rows, 1)), reader)
	return work, j.fitParts(ctx, work)
}

func originalsOf(files []table.File) []string {
	locations := make([]string, len(files))
	for i, file := range files {
		locations[i] = file.Location
	}
	return storage.OnePerAccess(locations)
}

// groups adds to those chosen the files that cannot be copied as they are.
func (j Job) groups(ctx context.Context) ([]Group, error) {
	groups := j.Groups
	if groups == nil {
		files, err := j.choose(ctx)
		if err != nil {
			return nil, err
		}
		groups = []Group{{Files: files, Layout: j.Plan.Layout}}
	}
	taken := map[string]bool{}
	for _, group := range groups {
		for _, file := range group.Files {
			if taken[file.Location] {
				return nil, fmt.Errorf("%s is in two groups, which would double its rows", file.Location)
			}
			taken[file.Location] = true
		}
	}
	rest := slices.DeleteFunc(slices.Clone(j.Snapshot.Files), func(f table.File) bool { return taken[f.Location] })
	switch {
	case len(rest) == 0 || j.To == "":
	case j.addsFolders():
		return nil, errors.New("a new partition changes every file's folder: leave out --where and --budget")
	case j.Snapshot.Format != table.Parquet:
		groups = append(slices.Clone(groups), Group{Files: rest, Layout: layout.Layout{Spec: layout.Spec{Kind: layout.None}}, asItWas: true})
	}
	return groups, nil
}

func (j Job) partsOf(ctx context.Context, group Group) ([]Part, error) {
	if len(group.Files) == 0 {
		return nil, nil
	}
	files := slices.Clone(group.Files)
	slices.SortStableFunc(files, func(a, b table.File) int { return strings.Compare(a.Partition, b.Partition) })
	footers, err := j.footersOf(ctx, files)
	if err != nil {
		return nil, err
	}
	if group.Layout.Axes == nil && len(group.Layout.Spec.Fitted()) > 0 {
		fitted, err := sample.Fit(ctx, footers, group.Layout.Spec)
		if err != nil {
			return nil, err
		}
		group.Layout.Axes = fitted.Axes
	}
	if j.Snapshot.Format == table.Iceberg && j.To == "" {
		group.Layout.Hash = cmp.Or(group.Layout.Hash, layout.IcebergHash)
	}
	placer, err := group.Layout.Bind(j.Snapshot.Schema)
	if err != nil {
		return nil, err
	}
	var parts []Part
	for i, file := range footers.Files {
		if file.Rows >= 0 && file.Rows != file.Whole.Rows {
			return nil, fmt.Errorf("%s holds %d rows, but the table's metadata says %d: repair the table first", file.Location, file.Whole.Rows, file.Rows)
		}
		if i == 0 || file.Partition != files[i-1].Partition {
			parts = append(parts, Part{Placer: placer, asItWas: group.asItWas})
		}
		part := &parts[len(parts)-1]
		part.Files, part.Rows = append(part.Files, file.File), part.Rows+file.Whole.Rows
	}
	// An empty file of a plain table is copied: it may be all that holds the schema.
	return slices.DeleteFunc(parts, func(p Part) bool {
		return p.Rows == 0 && j.Snapshot.Format == table.Parquet && !j.addsFolders()
	}), nil
}

// footersOf reads the footers of some files, unless the job came with them.
func (j Job) footersOf(ctx context.Context, files []table.File) (*measure.Table, error) {
	if j.Footers == nil {
		return measure.Footers(ctx, j.Snapshot.Schema, files)
	}
	some := &measure.Table{Schema: j.Footers.Schema, Files: make([]measure.File, len(files))}
	for i, file := range files {
		some.Files[i] = *j.footerAt[file.Location]
	}
	return some, nil
}

// fitParts gives each part its sizes, and keeps a name that a pipeline will write to again.
func (j Job) fitParts(ctx context.Context, work *Work) error {
	names, warned := folder.ReusedNames(j.Snapshot), false
	for i := range work.Parts {
		part := &work.Parts[i]
		part.Sizes = work.Sizes
		reused, isReused := names[part.Files[0].Partition]
		if !isReused {
			continue
		}
		spec := part.Placer.Spec
		switch splits := part.Placer.Fences() > 0 || j.FileBytes != 0 && part.Rows > part.Sizes.FileRows; {
		case !reused.Alone && !warned:
			warned = true
			progress.Warn(ctx, "files named as %s get new names, so a pipeline that writes such a name again in the new folder would double its rows: "+
				"have it replace whole partitions", reused.Name)
		case !reused.Alone:
		case !splits:
			part.name, part.Sizes.FileRows = reused.Name, 0
		case part.Files[0].Partition != "" && !j.addsFolders():
			return fmt.Errorf("%s would split %s, and a pipeline that writes that name again would then double its rows: "+
				"give the files names that are used once, or choose a layout with no partition, buckets or --file-size", spec, part.Files[0].Location)
		}
	}
	return nil
}
