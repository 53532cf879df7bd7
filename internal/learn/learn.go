// Package learn grows the tree of range cuts under which modelled queries read the least.
//
// A greedy builder takes the cut that skips the most for the share of the tree that it uses up. With
// more effort, the best few cuts at each node are each completed greedily, and the best ending wins.
// A price on leaves then prunes the tree to size, which gives hot regions more and smaller leaves.
package learn

import (
	"math"
	"sync"

	"floorplan/internal/demand"
	"floorplan/internal/layout"
	"floorplan/internal/sample"
)

const (
	// trialRows for each leaf are enough to tell good endings from bad. Three times as many gain under 1%.
	trialRows = 64
	// patience is the part of the price that a cut must save to be followed up. Some pay only with the next.
	patience = 0.25
	// margin keeps a leaf within its limits when the table's rows differ from the sample's.
	margin = 1.08
)

// Job asks for one tree.
type Job struct {
	Model *demand.Model
	// Leaves is the most that the tree may have. Each may be layout.Spread times larger or smaller than their mean.
	Leaves int
	// Careful completes and compares several cuts at each node, which reads about 4% less than greed.
	Careful bool
}

// trials is how many cuts are compared, fewer where each takes longer to complete.
func (j Job) trials() int { return min(max(50_000/(j.Leaves*len(j.Model.Axes)), 3), 8) }

// Grown is a tree and what the model expects of it.
type Grown struct {
	// Tree is nil if no cut helps.
	Tree *layout.Tree
	// Leaves are in the tree's order.
	Leaves []Leaf
}

// Leaf describes a leaf by its share of the rows and the chance that a query reads it.
type Leaf struct {
	Share, Chance float64
	Box           demand.Box
}

// Read is the share of the bytes at stake that the model expects to be read.
func (g Grown) Read() (read float64) {
	for _, leaf := range g.Leaves {
		read += leaf.Share * leaf.Chance
	}
	return read
}

type node struct {
	Leaf
	axis         int
	bin          uint16
	lower, upper *node
}

type builder struct {
	Job
	// guide scores single cuts. Leaves and endings are always priced by the job's own model.
	guide *demand.Model
	links [][]link
	// least and most bound a leaf's share of the rows.
	least, most float64
	// price is what a leaf must save to be worth having.
	price   float64
	cutters sync.Pool
}

// Grow learns a tree. The same job gives the same tree, on any number of cores.
func Grow(job Job) Grown {
	if job.Leaves < 2 || len(job.Model.Axes) == 0 {
		whole := job.Model.Whole()
		return Grown{Leaves: []Leaf{{Share: 1, Chance: float64(job.Model.Chance(&whole)), Box: whole}}}
	}
	all := rowSet{bins: job.Model.Bins(), share: 1 / float64(job.Model.Sample.Rows)}
	all.rows = sample.Spread(job.Model.Sample.Rows, job.Model.Sample.Rows, 0)
	links := findLinks(job.Model)
	b, grown := draft(job, job.Model, links, all)
	if itemized := job.Model.Itemized(); itemized != nil {
		if rival, other := draft(job, itemized, links, all); other.Read() < grown.Read() {
			b, grown = rival, other
		}
	}
	if !job.Careful {
		return grown
	}
	b.price = max(b.price, 1e-4/float64(job.Leaves))
	return b.harvest(b.grow(all, job.Model.Whole(), job.trials()))
}

// draft grows a greedy tree on some of the rows, which also sets the builder's price.
func draft(job Job, guide *demand.Model, links [][]link, all rowSet) (*builder, Grown) {
	b := &builder{Job: job, guide: guide, links: links}
	b.least, b.most = margin/layout.Spread/float64(job.Leaves), layout.Spread/margin/float64(job.Leaves)
	b.cutters.New = func() any { return newCutter(b) }
	return b, b.harvest(b.grow(all.thin(job.Leaves*4*trialRows), job.Model.Whole(), 1))
}

// grow builds a subtree somewhat deeper than the price will keep.
func (b *builder) grow(set rowSet, box demand.Box, trials int) *node {
	if len(set.rows)*16 < len(set.bins[0]) && len(set.rows) > 4096 {
		set = set.thin(len(set.rows))
	}
	c := b.cutters.Get().(*cutter)
	c.count(set, &box)
	c.tighten(set, &box)
	n := &node{Share: set.total(), Chance: float64(b.Model.Chance(&box)), Box: box}
	cuts := append([]cut(nil), c.best(set, &box, trials)...)
	b.cutters.Put(c)
	if len(cuts) == 0 || n.Share*n.Chance < b.price*patience && n.Share <= b.most {
		return n
	}
	chosen := cuts[0]
	if len(cuts) > 1 {
		chosen = b.tryOut(set, box, cuts)
	}
	n.axis, n.bin = chosen.axis, chosen.bin
	sides, children := set.divide(chosen), []**node{&n.lower, &n.upper}
	b.each(2, n.Share, func(side int) { *children[side] = b.grow(sides[side], b.narrow(box, chosen, side), trials) })
	return n
}

// tryOut completes each cut greedily, on a few rows for each leaf, and gives the one that ends best.
func (b *builder) tryOut(set rowSet, box demand.Box, cuts []cut) cut {
	few := set.thin(max(int(set.total()*float64(b.Leaves*trialRows)), 8*trialRows))
	costs := make([]float64, len(cuts))
	b.each(len(cuts), set.total(), func(i int) {
		c := b.cutters.Get().(*cutter)
		defer b.cutters.Put(c)
		own := few
		own.rows = append([]uint32(nil), few.rows...)
		costs[i] = c.complete(own, box, cuts[i])
	})
	best := 0
	for i, cost := range costs {
		if cost < costs[best] {
			best = i
		}
	}
	return cuts[best]
}

// complete is the cost, leaves' price included, of a cut and the greedy subtrees below it.
func (c *cutter) complete(set rowSet, box demand.Box, first cut) (cost float64) {
	for side, rows := range set.divide(first) {
		part := c.narrow(box, first, side)
		leaf := Leaf{Share: rows.total(), Chance: float64(c.Model.Chance(&part))}
		asLeaf := c.cost(leaf, c.price)
		if leaf.Share >= 2*c.least && leaf.Share*leaf.Chance > c.price || leaf.Share > c.most {
			c.count(rows, &part)
			if cuts := c.best(rows, &part, 1); len(cuts) > 0 && (cuts[0].gain > c.price*patience || leaf.Share > c.most) {
				asLeaf = min(asLeaf, c.complete(rows, part, cuts[0]))
			}
		}
		cost += asLeaf
	}
	return cost
}

// each runs n jobs, side by side if they concern enough of the table to repay a goroutine.
func (b *builder) each(n int, share float64, job func(i int)) {
	var running sync.WaitGroup
	for i := range n {
		if share > 1.0/16 && b.Leaves > 64 {
			running.Go(func() { job(i) })
		} else {
			job(i)
		}
	}
	running.Wait()
}

// groups is the number of row groups that a leaf takes.
func (b *builder) groups(leaf Leaf) float64 { return math.Ceil(leaf.Share / b.most) }

func (b *builder) cost(leaf Leaf, price float64) float64 {
	return leaf.Share*leaf.Chance + price*b.groups(leaf)
}
