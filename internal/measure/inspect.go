package measure

import (
	"maps"
	"slices"
	"sort"

	"floorplan/internal/table"
	"floorplan/internal/value"
)

// Inspection is a table's layout today.
type Inspection struct {
	Size
	FileBytes Spread `json:"file_bytes"`
	GroupRows Spread `json:"row_group_rows"`
	// Partitions is zero when the table is not partitioned.
	Partitions     int      `json:"partitions"`
	PartitionBytes Spread   `json:"partition_bytes,omitzero"`
	Columns        []Column `json:"columns"`
}

// Spread sums up a list of figures.
type Spread struct {
	Min    int64 `json:"min"`
	Median int64 `json:"median"`
	Max    int64 `json:"max"`
}

func spreadOf(figures []int64) Spread {
	if len(figures) == 0 {
		return Spread{}
	}
	slices.Sort(figures)
	return Spread{figures[0], figures[len(figures)/2], figures[len(figures)-1]}
}

// Column is how well a column's statistics serve a filter on it.
type Column struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Bytes     int64  `json:"bytes"`
	Partition bool   `json:"partition,omitempty"`
	// Depth is the number of row groups that a search for one value must read, on average: 1 when
	// the column is in order, and all of them when it is in none. It is 0 if the column cannot prune.
	Depth float64 `json:"overlap_depth"`
	// Unbounded counts the row groups that have no min and max.
	Unbounded int `json:"row_groups_without_statistics"`
}

// Inspect describes the table's files, row groups, partitions and statistics.
func (t *Table) Inspect() Inspection {
	units := t.Units()
	var fileBytes, groupRows []int64
	partitions := map[string]int64{}
	for _, file := range t.Files {
		fileBytes = append(fileBytes, file.Size)
		if file.Partition != "" {
			partitions[file.Partition] += file.Size
		}
	}
	for _, unit := range units {
		groupRows = append(groupRows, unit.Rows)
	}
	inspection := Inspection{
		Size: t.Size(), FileBytes: spreadOf(fileBytes), GroupRows: spreadOf(groupRows),
		Partitions: len(partitions), PartitionBytes: spreadOf(slices.Collect(maps.Values(partitions))),
	}
	for i, c := range t.Schema {
		column := Column{Name: c.Name(), Type: c.Type.String(), Partition: c.Partition}
		for _, unit := range units {
			column.Bytes += unit.Bytes[i]
		}
		if c.Orderable() {
			column.Depth, column.Unbounded = overlap(units, i)
		}
		inspection.Columns = append(inspection.Columns, column)
	}
	return inspection
}

// overlap probes each unit in the middle of its range, and counts the units that span that point.
// The middle is by rank among all the units' ends, which needs no arithmetic on the column's type.
func overlap(units []table.Unit, column int) (depth float64, unbounded int) {
	var mins, maxes []value.Value
	for _, unit := range units {
		if bounds := &unit.Bounds[column]; bounds.Known {
			mins, maxes = append(mins, bounds.Min), append(maxes, bounds.Max)
		} else if !bounds.OnlyNulls {
			unbounded++
		}
	}
	ends := slices.Concat(mins, maxes)
	for _, values := range [][]value.Value{mins, maxes, ends} {
		slices.SortFunc(values, value.Compare)
	}
	for _, unit := range units {
		bounds := &unit.Bounds[column]
		if !bounds.Known {
			continue
		}
		// Probing just above an end keeps neighbours that merely touch from counting.
		probe := bounds.Min
		if bounds.Min != bounds.Max {
			probe = ends[(Below(ends, bounds.Min.Next())+Below(ends, bounds.Max)-1)/2].Next()
		}
		depth += float64(Below(mins, probe.Next())-Below(maxes, probe)) / float64(len(mins))
	}
	return depth + float64(unbounded), unbounded
}

// Below counts the sorted values that are less than v.
func Below(sorted []value.Value, v value.Value) int {
	return sort.Search(len(sorted), func(i int) bool { return !sorted[i].Less(v) })
}
