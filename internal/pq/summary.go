package pq

import (
	"slices"

	"floorplan/internal/value"
)

// Summary is what a table format records of one column of a file.
type Summary struct {
	Bounds      value.Bounds
	Nulls, NaNs int64
}

// Summarise describes an orderable column. It reads the values where the footer does not say, as
// for the INT96 times that Spark writes.
func (f *File) Summarise(col int) (Summary, error) {
	whole := Summary{Bounds: value.BoundsOf(value.Null)}
	for group := range f.Groups() {
		part := Summary{Bounds: f.bounds(group, col)}
		var counted bool
		if part.Nulls, counted = f.Nulls(group, col); !counted || !part.Bounds.OnlyNulls && (!part.Bounds.Known || !part.Bounds.NoNaNs) {
			vector, err := f.Vector(group, col)
			if err != nil {
				return Summary{}, err
			}
			part = summaryOf(&vector)
		}
		whole = Summary{whole.Bounds.Merge(part.Bounds), whole.Nulls + part.Nulls, whole.NaNs + part.NaNs}
	}
	// Merge takes an empty start for NULLs, and rows that are all NaN left no bounds to merge.
	whole.Bounds.NoNulls, whole.Bounds.NoNaNs, whole.Bounds.OnlyNulls = whole.Nulls == 0, whole.NaNs == 0, whole.Nulls == f.Rows()
	return whole, nil
}

func summaryOf(vector *value.Vector) Summary {
	s := Summary{Bounds: value.BoundsOf(value.Null)}
	for row := range vector.Len() {
		switch v := vector.At(row); {
		case v == value.Null:
			s.Nulls++
		case v == value.NaN && vector.Type.Kind == value.Float:
			s.NaNs++
		default:
			s.Bounds = s.Bounds.Merge(value.BoundsOf(v))
		}
	}
	return s
}

// GroupOffsets lists where the row groups start, in ascending order.
func (f *File) GroupOffsets() []int64 {
	var offsets []int64
	for _, group := range f.footer.Groups {
		if group.Rows > 0 && len(group.Chunks) > 0 {
			start := f.dataEnd
			for i := range group.Chunks {
				start = min(start, group.Chunks[i].Chunk.Start())
			}
			offsets = append(offsets, start)
		}
	}
	slices.Sort(offsets)
	return offsets
}
