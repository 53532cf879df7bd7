package search

import (
	"cmp"
	"slices"

	"floorplan/internal/demand"
	"floorplan/internal/layout"
	"floorplan/internal/sample"
	"floorplan/internal/schema"
)

const (
	// Sorts and curves are explored on a thinner sample, and only the best are replayed in full.
	exploredUnits, exploredUnitRows = 768, 48
	exploredColumns                 = 8
	// A further key must save this much to be worth naming.
	keyWorth = 0.01
)

// explorer estimates, quickly, what the modelled queries would read under a spec.
type explorer struct {
	model     *demand.Model
	few       *sample.Sample
	bins      [][]uint16
	curveAxes []layout.Axis
	groupRows int64
}

// trial is a sort or a curve over some of the model's axes.
type trial struct {
	spec layout.Spec
	axes []int
	read float64
}

func newExplorer(model *demand.Model, groupRows int64) *explorer {
	e := &explorer{model: model, groupRows: resolvable(model.Sample, groupRows, exploredUnits)}
	var kept []uint32
	e.few, kept = model.Sample.ThinWithRows(max(int(model.Sample.TableRows/e.groupRows)*exploredUnitRows, 16_000))
	for _, axis := range model.Axes {
		bins := make([]uint16, len(kept))
		for i, row := range kept {
			bins[i] = axis.Bins[row]
		}
		e.bins, e.curveAxes = append(e.bins, bins), append(e.curveAxes, e.few.Axis(axis.Column))
	}
	return e
}

func (e *explorer) column(axis int) schema.Column { return e.few.Schema[e.model.Axes[axis].Column] }

// boxesOf gives each block's bounds and its share of the rows.
func boxesOf(axes [][]uint16, blocks []block) (boxes []demand.Box, shares []float64) {
	var total float64
	boxes = make([]demand.Box, len(blocks))
	for axis, bins := range axes {
		for i, b := range blocks {
			lo, hi := bins[b.rows[0]], bins[b.rows[0]]
			for _, row := range b.rows {
				lo, hi = min(lo, bins[row]), max(hi, bins[row])
			}
			boxes[i][axis] = demand.Span{Lo: lo, Hi: hi}
		}
	}
	for _, b := range blocks {
		rows := float64(len(b.rows)) * b.weight
		shares, total = append(shares, rows), total+rows
	}
	for i := range shares {
		shares[i] /= total
	}
	return boxes, shares
}

func (e *explorer) try(partition *layout.Partition, kind layout.Kind, axes []int) trial {
	t := trial{spec: layout.Spec{Partition: partition, Kind: kind}, axes: axes}
	var l layout.Layout
	for _, axis := range axes {
		t.spec.Columns, l.Axes = append(t.spec.Columns, e.column(axis).Path), append(l.Axes, e.curveAxes[axis])
	}
	l.Spec = t.spec
	blocks, err := arrange(e.few, l, e.groupRows)
	if err != nil { // a name that two columns share can be no key
		t.read = 1
	}
	boxes, shares := boxesOf(e.bins, blocks)
	for i := range boxes {
		t.read += shares[i] * float64(e.model.Chance(&boxes[i]))
	}
	return t
}

// tryAll gives the trials best first.
func (e *explorer) tryAll(partition *layout.Partition, kind layout.Kind, keys [][]int) []trial {
	trials := make([]trial, len(keys))
	inParallel(len(keys), func(i int) { trials[i] = e.try(partition, kind, keys[i]) })
	slices.SortStableFunc(trials, byRead)
	return trials
}

func byRead(a, b trial) int { return cmp.Compare(a.read, b.read) }

// extend is a beam search that adds one key at a time to the best of some trials.
func (e *explorer) extend(beam []trial, kind layout.Kind, axes []int, width, maxKeys int) trial {
	best := beam[0]
	for len(beam[0].axes) < maxKeys {
		var keys [][]int
		for _, t := range beam[:min(width, len(beam))] {
			for _, axis := range axes {
				longer := append(slices.Clone(t.axes), axis)
				if kind != layout.Sort {
					slices.Sort(longer)
				}
				if !slices.Contains(t.axes, axis) && !slices.ContainsFunc(keys, func(k []int) bool { return slices.Equal(k, longer) }) {
					keys = append(keys, longer)
				}
			}
		}
		if keys == nil {
			break
		}
		// The best start may gain nothing from a second key where another, with few values, goes on to win.
		// A curve goes on to the end, since a column that is rarely asked for may pay only beside others.
		second := len(keys[0]) == 2
		if beam = e.tryAll(best.spec.Partition, kind, keys); beam[0].read < best.read*(1-keyWorth) || second && kind != layout.Sort {
			best = beam[0]
		} else if !second && kind == layout.Sort {
			break
		}
	}
	return best
}

// partitions lists the time partitions that would leave at least a unit to each period.
func (e *explorer) partitions(p *Problem) (found []*layout.Partition) {
	const columns = 2
	most := float64(e.few.TableRows) / float64(p.Sizes.GroupRows)
	tried := 0
	for axis := range e.model.Axes {
		column := e.column(axis)
		if !column.Type.Calendar() || column.Partition || p.Target.AllowsPartition != nil && !p.Target.AllowsPartition(column) {
			continue
		}
		if tried++; tried > columns {
			break
		}
		for _, grain := range p.Target.Grains {
			partition := &layout.Partition{Column: column.Path, Grain: grain}
			periods, err := arrange(e.few, layout.Layout{Spec: layout.Spec{Partition: partition}}, 0)
			n := len(periods)
			if err == nil && n > len(e.few.Parts) && float64(n) <= most && (p.Target.MaxPartitions == 0 || n <= p.Target.MaxPartitions) {
				found = append(found, partition)
			}
		}
	}
	return found
}

// explore gives the best sort and curves, without a time partition and with the best one.
func (e *explorer) explore(p *Problem) []layout.Spec {
	var singles [][]int
	for axis := range e.model.Axes {
		if column := e.column(axis); !column.Partition && (p.Target.AllowsKey == nil || p.Target.AllowsKey(column)) {
			singles = append(singles, []int{axis})
		}
	}
	var bestPartitioned []trial
	for _, partition := range e.partitions(p) {
		trials := e.families(p, partition, singles[:min(len(singles), exploredColumns+2)], 1)
		if alone := e.try(partition, layout.None, nil); len(trials) == 0 || alone.read*(1-keyWorth) < slices.MinFunc(trials, byRead).read {
			trials = []trial{alone}
		}
		if bestPartitioned == nil || slices.MinFunc(trials, byRead).read < slices.MinFunc(bestPartitioned, byRead).read {
			bestPartitioned = trials
		}
	}
	var specs []layout.Spec
	for _, t := range slices.Concat(e.families(p, nil, singles, 3), bestPartitioned) {
		specs = append(specs, t.spec)
		if t.spec.Kind == layout.Hilbert && slices.Contains(p.Target.Kinds, layout.ZOrder) {
			t.spec.Kind = layout.ZOrder
			specs = append(specs, t.spec)
		}
	}
	return specs
}

// families gives the best sort and the best curve under one partition.
func (e *explorer) families(p *Problem, partition *layout.Partition, singles [][]int, width int) (best []trial) {
	if len(singles) == 0 {
		return nil
	}
	starts := e.tryAll(partition, layout.Sort, singles)
	var axes []int
	for _, t := range starts[:min(len(starts), exploredColumns-3+width)] {
		axes = append(axes, t.axes[0])
	}
	allows := func(kind layout.Kind) bool { return slices.Contains(p.Target.Kinds, kind) }
	maxKeys := cmp.Or(p.Target.MaxKeys, layout.MaxCurveColumns)
	if allows(layout.Sort) {
		best = append(best, e.extend(starts, layout.Sort, axes, width, maxKeys))
	}
	if i := slices.IndexFunc([]layout.Kind{layout.Hilbert, layout.ZOrder}, allows); i >= 0 && len(axes) > 1 && maxKeys > 1 {
		best = append(best, e.extend(starts, []layout.Kind{layout.Hilbert, layout.ZOrder}[i], axes, width, maxKeys))
	}
	return best
}
