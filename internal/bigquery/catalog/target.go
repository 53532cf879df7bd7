package catalog

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/schema"
	"floorplan/internal/target"
)

// Target describes BigQuery to the search, as it would hold this table.
func (t *Table) Target() target.Target {
	return target.Target{
		Name:    "bigquery",
		Kinds:   []layout.Kind{layout.Sort},
		Grains:  []layout.Grain{layout.Day, layout.Month, layout.Year},
		MaxKeys: MaxClusterColumns,
		// Under the limit of a job, a table also has room to grow.
		MaxPartitions:   MaxPartitionsPerJob,
		AllowsKey:       func(c schema.Column) bool { return t.topLevel(c.Path).Clusters() },
		AllowsPartition: func(c schema.Column) bool { return t.topLevel(c.Path).Grains() != nil },
		MinScanBytes:    MinBilledBytes,
		GroupBytes:      BlockBytes,
		FileBytes:       BlockBytes,
	}
}

func (t *Table) topLevel(path schema.Path) Column {
	if len(path) != 1 {
		return Column{}
	}
	return t.Column(path[0])
}

// DesignOf turns a layout into a design, if BigQuery allows it for this table. Integer ranges start at 0.
func (t *Table) DesignOf(spec layout.Spec) (Design, error) {
	var d Design
	if spec.Kind != layout.None && spec.Kind != layout.Sort || len(spec.Columns) > MaxClusterColumns {
		return d, errors.New("BigQuery can only partition, and sort by up to four columns")
	}
	for _, path := range spec.Columns {
		if _, err := t.Schema.Key(path); err != nil {
			return d, err
		}
		c := t.topLevel(path)
		if !c.Clusters() {
			return d, fmt.Errorf("BigQuery cannot cluster by %s: choose a top-level column that is not collated, a float, bytes or a time of day", path)
		}
		d.Cluster = append(d.Cluster, c.Name)
	}
	if spec.Partition == nil {
		return d, nil
	}
	if _, err := t.Schema.Key(spec.Partition.Column); err != nil {
		return d, err
	}
	c, grain, width := t.topLevel(spec.Partition.Column), spec.Partition.Grain, spec.Partition.Width
	if grain == layout.Identity && c.Base() == "DATE" {
		grain = layout.Day
	}
	switch {
	case c.Base() == "INT64" && width > 0:
		d.Partition = Partitioning{Column: c.Name, End: min(width, math.MaxInt64/MaxPartitionsPerJob) * MaxPartitionsPerJob, Width: width}
	case width == 0 && slices.Contains(c.Grains(), grain) && c.Name != IngestionDate:
		d.Partition = Partitioning{Column: c.Name, Grain: grain}
	default:
		return d, errors.New("BigQuery partitions only by the hour, day, month or year of a time column, or by range of an integer")
	}
	return d, nil
}
