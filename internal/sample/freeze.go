package sample

import (
	"floorplan/internal/layout"
)

// Freeze makes a spec into a layout, taking a curve's quantiles from the sample, which must have
// drawn the columns of spec.Fitted.
func (s *Sample) Freeze(spec layout.Spec) (layout.Layout, error) {
	frozen := layout.Layout{Spec: spec}
	for _, path := range spec.Fitted() {
		column, err := s.Schema.Key(path)
		if err != nil {
			return layout.Layout{}, err
		}
		frozen.Axes = append(frozen.Axes, s.Axis(column))
	}
	return frozen, nil
}

// Key names a column with its type.
func (s *Sample) Key(column int) layout.Key {
	return layout.Key{Column: s.Schema[column].Path, Type: s.Schema[column].Type}
}

// Axis gives each value the coordinate of the middle of its rows, so that a skewed column, or one
// with few values, weighs in a curve as much as any other.
func (s *Sample) Axis(column int) layout.Axis {
	c := s.Columns[column]
	axis := layout.Axis{Key: s.Key(column)}
	for rank := range c.Values() + 1 {
		if c.Count(rank) == 0 {
			continue
		}
		mark := uint16((int(c.Before[rank]) + int(c.Before[rank+1])) << (layout.AxisBits - 1) / s.Rows)
		if len(axis.Marks) == 0 {
			axis.Marks = append(axis.Marks, mark)
		} else if mark != axis.Marks[len(axis.Marks)-1] {
			axis.Cuts, axis.Marks = append(axis.Cuts, c.Separator(rank)), append(axis.Marks, mark)
		}
	}
	if axis.Marks == nil {
		axis.Marks = []uint16{0}
	}
	return axis
}
