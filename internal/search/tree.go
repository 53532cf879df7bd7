package search

import (
	"cmp"
	"math"
	"slices"

	"floorplan/internal/demand"
	"floorplan/internal/layout"
	"floorplan/internal/learn"
	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// Grow learns a tree for a sample from the scans as they are given, with no contest between layouts.
// The problem's sizes must be set.
func Grow(p Problem, partition *layout.Partition) layout.Layout {
	model := (&searcher{Problem: p}).fit([2]int{}, p.Sizes.GroupRows)
	return learned(model, partition, p.Sizes.GroupRows, !p.Quick)
}

// treeJob asks for one tree that is repeated within each partition and period. Columns that those
// mostly settle are left to them.
func treeJob(model *demand.Model, partition *layout.Partition, groupRows int64) learn.Job {
	job, rows := learn.Job{Model: model}, float64(model.Sample.TableRows)
	blocks, err := arrange(model.Sample, layout.Layout{Spec: layout.Spec{Partition: partition}}, 0)
	if err == nil && len(blocks) > 1 {
		boxes, shares := boxesOf(model.Bins(), blocks)
		job.Model = model.Held(settledAxes(model, boxes, shares), boxes, shares)
		// The tree suits the block that the middle row is in; the cutter merges or splits leaves for others.
		slices.SortFunc(blocks, func(a, b block) int { return len(a.rows) - len(b.rows) })
		for i, passed := 0, 0; 2*passed <= model.Sample.Rows; i++ {
			passed += len(blocks[i].rows)
			rows = float64(len(blocks[i].rows)) * model.Sample.Scale()
		}
	}
	resolved := float64(model.Sample.TableRows) / float64(resolvable(model.Sample, groupRows, maxUnits))
	job.Leaves = int(math.Ceil(min(rows/float64(groupRows), resolved) - 1e-9))
	return job
}

func settledAxes(model *demand.Model, boxes []demand.Box, shares []float64) (mask uint32) {
	for i, axis := range model.Axes {
		var covered float64
		for j, box := range boxes {
			covered += shares[j] * float64(axis.Before[box[i].Hi+1]-axis.Before[box[i].Lo])
		}
		if covered < 0.6 || model.Sample.Schema[axis.Column].Partition {
			mask |= 1 << i
		}
	}
	return mask
}

// learned grows a tree. If no cut helps, the layout has only its partition.
func learned(model *demand.Model, partition *layout.Partition, groupRows int64, careful bool) layout.Layout {
	job := treeJob(model, partition, groupRows)
	job.Careful = careful
	grown := learn.Grow(job)
	if grown.Tree == nil {
		return layout.Layout{Spec: layout.Spec{Partition: partition, Kind: layout.None}}
	}
	l := layout.Layout{Spec: layout.Spec{Partition: partition, Kind: layout.Learned}, Tree: grown.Tree}
	l.Within = []schema.Path{model.Sample.Key(model.Axes[finestAxis(model, grown.Leaves)].Column).Column}
	l.Tree.Growth = growth(model, grown)
	return l
}

// finestAxis is the axis along which slicing the leaves further would skip the most. Rows are put
// in its order, for the sake of pages and of leaves that fill several row groups.
func finestAxis(model *demand.Model, leaves []learn.Leaf) (best int) {
	const slices = 4
	least := math.Inf(1)
	for i, axis := range model.Axes {
		var read float64
		for _, leaf := range leaves {
			span, box := leaf.Box[i], leaf.Box
			bins, rows := int(span.Hi-span.Lo)+1, axis.Before[span.Hi+1]-axis.Before[span.Lo]
			for slice, n := 0, min(slices, bins); slice < n; slice++ {
				box[i] = demand.Span{Lo: span.Lo + uint16(slice*bins/n), Hi: span.Lo + uint16((slice+1)*bins/n-1)}
				read += leaf.Share * float64((axis.Before[box[i].Hi+1]-axis.Before[box[i].Lo])/rows*model.Chance(&box))
			}
		}
		if read < least && !model.Sample.Schema[axis.Column].Partition {
			best, least = i, read
		}
	}
	return best
}

// growth gives later rows eras of their own, if the tree cuts on a time. An era is as long as the
// newest leaves are on average, in whole days.
func growth(model *demand.Model, grown learn.Grown) *layout.Growth {
	i := slices.IndexFunc(model.Axes, func(axis *demand.Axis) bool {
		column := model.Sample.Schema[axis.Column]
		return column.Type.Calendar() && slices.ContainsFunc(grown.Tree.Keys, func(k layout.Key) bool { return slices.Equal(k.Column, column.Path) })
	})
	if i < 0 {
		return nil
	}
	axis := model.Axes[i]
	c, key := model.Sample.Columns[axis.Column], model.Sample.Key(axis.Column)
	if c.Values() == 0 {
		return nil
	}
	perDay, newest := key.Type.PerDay(), c.Value(c.Values()-1)
	from := value.OfInt((value.FloorDiv(newest.Int(), perDay) + 1) * perDay)
	// Leaves that reach the newest rows would fill at the same rate in an era this long.
	var days, leaves float64
	for _, leaf := range grown.Leaves {
		if first := axis.Cut(leaf.Box[i].Lo); first.Less(from) && !axis.Cut(leaf.Box[i].Hi+1).Less(newest) {
			days, leaves = days+math.Log(float64(from.Word-max(first.Word, c.Value(0).Word))/float64(perDay)), leaves+1
		}
	}
	length := max(math.Round(math.Exp(days/cmp.Or(leaves, 1))), 1)
	return &layout.Growth{Key: key, From: from, Length: uint64(length) * uint64(perDay)}
}
