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
	// Depth is the number of row groups that a search for one value may have to read: 1 when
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

// overlap finds, within each unit's range, the most units that span one value, and averages that.
func overlap(units []table.Unit, column int) (depth float64, unbounded int) {
	var ranges []*value.Bounds
	var mins, maxes []value.Value
	for _, unit := range units {
		if bounds := &unit.Bounds[column]; bounds.Known {
			ranges, mins, maxes = append(ranges, bounds), append(mins, bounds.Min), append(maxes, bounds.Max)
		} else if !bounds.OnlyNulls {
			unbounded++
		}
	}
	slices.SortFunc(mins, value.Compare)
	slices.SortFunc(maxes, value.Compare)
	slices.SortFunc(ranges, func(a, b *value.Bounds) int { return value.Compare(a.Max, b.Max) })
	spanning := func(v value.Value) int { return Below(mins, v.Next()) - Below(maxes, v) }
	// The depth rises only at a min. Probing just above it keeps neighbours that merely touch apart.
	// peaks are the mins passed so far that no later one outdoes, so their depths descend.
	var peaks []value.Value
	passed, total := 0, 0
	for _, r := range ranges {
		for ; passed < len(mins) && mins[passed].Less(r.Max); passed++ {
			for len(peaks) > 0 && spanning(peaks[len(peaks)-1].Next()) <= spanning(mins[passed].Next()) {
				peaks = peaks[:len(peaks)-1]
			}
			peaks = append(peaks, mins[passed])
		}
		if r.Min.Less(r.Max) {
			total += spanning(peaks[Below(peaks, r.Min)].Next())
		} else {
			total += spanning(r.Min)
		}
	}
	return float64(total)/float64(max(len(ranges), 1)) + float64(unbounded), unbounded
}

// Below counts the sorted values that are less than v.
func Below(sorted []value.Value, v value.Value) int {
	return sort.Search(len(sorted), func(i int) bool { return !sorted[i].Less(v) })
}
