package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"floorplan/internal/phrase"
	"floorplan/internal/prune"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// Stamp is the same for jobs that ask for the same, and goes into the names of their files. It is
// how a job knows what an earlier run has done. A curve's quantiles are left out, since each run
// without a plan draws them afresh.
func (j Job) Stamp() table.Stamp {
	if j.Groups != nil {
		return ""
	}
	asked := j.Plan.Layout
	asked.Axes = nil
	text, _ := json.Marshal(asked) // a layout is plain data
	return table.StampOf(fmt.Appendln(text, j.Plan.Sizes, j.FileBytes, j.Plan.Bloom, j.Compression, j.Repartition))
}

// choose lists the files to rewrite, by partition.
func (j Job) choose(ctx context.Context) ([]table.File, error) {
	files, err := j.matching(ctx)
	if err != nil || j.To != "" && j.BudgetBytes == 0 {
		return files, err
	}
	stamp := j.Stamp()
	pending := slices.DeleteFunc(slices.Collect(table.Partitions(files)), func(partition []table.File) bool {
		if len(partition) == 1 && j.Finished != nil && j.Finished(partition[0]) {
			return true
		}
		return !slices.ContainsFunc(partition, func(f table.File) bool {
			return !done(stamp, f) || !table.WrittenTogether(f.Location, partition[0].Location)
		})
	})
	if j.BudgetBytes == 0 {
		return slices.Concat(pending...), nil
	}
	return withinBudget(pending, j.BudgetBytes, stamp)
}

func done(stamp table.Stamp, file table.File) bool {
	return stamp.Marks(file.Location) && file.Deleted == nil
}

// matching lists the files that can hold a row which passes Where. A filter on partition columns
// picks whole partitions, without opening a file.
func (j Job) matching(ctx context.Context) ([]table.File, error) {
	columns := j.Snapshot.Schema
	if j.Where.Always() {
		return j.Snapshot.Files, nil
	}
	files := slices.DeleteFunc(slices.Clone(j.Snapshot.Files), func(f table.File) bool {
		known := make([]value.Bounds, len(columns))
		copy(known, f.Bounds)
		for i, constant := range f.Constants {
			if columns[i].Partition {
				known[i] = value.BoundsOf(constant)
			}
		}
		return !prune.MayMatch(j.Where, known)
	})
	if slices.ContainsFunc(j.Where.Columns(), func(i int) bool { return !columns[i].Partition }) {
		footers, err := j.footersOf(ctx, files)
		if err != nil {
			return nil, err
		}
		files = nil
		for _, file := range footers.Files {
			if prune.MayMatch(j.Where, file.Whole.Bounds) {
				files = append(files, file.File)
			}
		}
	}
	if len(files) == 0 {
		return nil, errors.New("no partition or file matches --where: check the filter")
	}
	return files, nil
}

// withinBudget takes whole partitions, the most recently written first. Of one that the budget
// could never hold, it takes some files that are not yet done.
func withinBudget(partitions [][]table.File, budget int64, stamp table.Stamp) ([]table.File, error) {
	newest := func(files []table.File) time.Time {
		return slices.MaxFunc(files, func(a, b table.File) int { return a.Modified.Compare(b.Modified) }).Modified
	}
	slices.SortStableFunc(partitions, func(a, b []table.File) int { return newest(b).Compare(newest(a)) })
	var chosen []table.File
	left, smallest := budget, int64(0)
	for _, partition := range partitions {
		bytes := bytesOf(partition)
		if bytes <= left {
			chosen, left = append(chosen, partition...), left-bytes
		}
		if bytes <= budget {
			continue
		}
		for _, file := range partition {
			switch {
			case done(stamp, file):
			case file.Size <= left:
				chosen, left = append(chosen, file), left-file.Size
			case smallest == 0 || file.Size < smallest:
				smallest = file.Size
			}
		}
	}
	if len(chosen) == 0 && smallest > 0 {
		return nil, fmt.Errorf("the smallest file to rewrite has %s, and --budget allows %s: raise it", phrase.Bytes(smallest), phrase.Bytes(budget))
	}
	return chosen, nil
}
