package layout

import (
	"errors"
	"slices"

	"floorplan/internal/value"
)

// Tree is a learned layout: range cuts that give every possible row a leaf.
type Tree struct {
	Keys []Key `json:"keys"`
	// Nodes are in preorder: a cut is followed by its lower subtree and then by its upper one.
	// Leaves are numbered from 0 in that order.
	Nodes  []Node  `json:"nodes"`
	Growth *Growth `json:"growth,omitempty"`
}

// Node is a cut, or a leaf if Below is nil.
type Node struct {
	// Key is an index into Tree.Keys.
	Key int `json:"key,omitempty"`
	// Below is a value of the key's type, or value.Null. Lesser rows go to the lower subtree.
	Below *value.Value `json:"below,omitempty"`
}

// Growth keeps rows newer than any that the tree was learned from out of its last leaves. They
// fall into eras of equal length, each laid out by the tree as the newest old rows were.
type Growth struct {
	Key
	// A row before From, or NULL, is in era 0. Another is in era 1 + (row - From) / Length.
	From   value.Value `json:"from"`
	Length uint64      `json:"length"`
}

// Leaves counts the tree's leaves.
func (t *Tree) Leaves() int { return (len(t.Nodes) + 1) / 2 }

// router is a tree ready for use, its cuts turned into bins.
type router struct {
	slots   []int
	binners []binner
	nodes   []route
}

type route struct {
	key   int
	bin   uint16 // the first bin of the upper subtree
	upper int    // that subtree's node, or 0 for a leaf
	leaf  int    // the node's first leaf
}

var errDamagedTree = errors.New("the tree is damaged")

func (p *Placer) bindTree() error {
	if err := p.bindGrowth(); err != nil {
		return err
	}
	r := &router{}
	cuts := make([][]value.Value, len(p.Tree.Keys))
	for _, node := range p.Tree.Nodes {
		if node.Below == nil {
			continue
		}
		if node.Key < 0 || node.Key >= len(cuts) || len(cuts[node.Key]) == maxCuts {
			return errDamagedTree
		}
		cuts[node.Key] = append(cuts[node.Key], *node.Below)
	}
	for i, key := range p.Tree.Keys {
		slot, err := p.savedSlot(key)
		if err != nil {
			return err
		}
		slices.SortFunc(cuts[i], value.Compare)
		cuts[i] = slices.Compact(cuts[i])
		r.slots, r.binners = append(r.slots, slot), append(r.binners, newBinner(cuts[i]))
	}
	if len(r.slots) == 0 || !r.link(p.Tree.Nodes, cuts) {
		return errDamagedTree
	}
	p.router = r
	p.keys = append(p.keys, r.leaves)
	return nil
}

func (p *Placer) bindGrowth() error {
	growth := p.Tree.Growth
	if growth == nil {
		return nil
	}
	slot, err := p.savedSlot(growth.Key)
	if err != nil {
		return err
	}
	if growth.Length == 0 || !growth.Type.Calendar() {
		return errDamagedTree
	}
	p.addFence(func(columns []value.Vector) value.Vector {
		v := &columns[slot]
		eras := make([]uint64, v.Len())
		for row := range eras {
			if word := v.Words[v.EntryOf(row)]; word >= growth.From.Word && !v.IsNull(row) {
				eras[row] = 1 + (word-growth.From.Word)/growth.Length
			}
		}
		return value.Vector{Type: wordType, Words: eras}
	})
	return nil
}

// link finds each cut's upper subtree, and reports whether the nodes make exactly one tree.
func (r *router) link(nodes []Node, cuts [][]value.Value) bool {
	r.nodes = make([]route, len(nodes))
	var waiting []int
	leaves := 0
	for i, node := range nodes {
		r.nodes[i] = route{key: node.Key, leaf: leaves}
		if node.Below != nil {
			bin, _ := slices.BinarySearchFunc(cuts[node.Key], *node.Below, value.Compare)
			r.nodes[i].bin = uint16(bin + 1)
			waiting = append(waiting, i)
			continue
		}
		leaves++
		if len(waiting) == 0 {
			return i == len(nodes)-1
		}
		r.nodes[waiting[len(waiting)-1]].upper = i + 1
		waiting = waiting[:len(waiting)-1]
	}
	return false
}

// leaves sends all the rows down together, so that each cut is one tight loop over one column.
func (r *router) leaves(columns []value.Vector) value.Vector {
	bins := make([][]uint16, len(r.slots))
	for i, slot := range r.slots {
		bins[i] = r.binners[i].bins(&columns[slot])
	}
	leaves := make([]uint64, len(bins[0]))
	all := make([]uint32, len(leaves))
	for i := range all {
		all[i] = uint32(i)
	}
	var descend func(node int, rows []uint32)
	descend = func(node int, rows []uint32) {
		at := r.nodes[node]
		if at.upper == 0 || len(rows) == 0 {
			for _, row := range rows {
				leaves[row] = uint64(at.leaf)
			}
			return
		}
		lower := Divide(rows, bins[at.key], at.bin)
		descend(node+1, rows[:lower])
		descend(at.upper, rows[lower:])
	}
	descend(0, all)
	return value.Vector{Type: wordType, Words: leaves}
}

// Divide moves the rows whose bin is below cut to the front, without branching, and counts them.
func Divide(rows []uint32, bins []uint16, cut uint16) int {
	lower := 0
	for i, row := range rows {
		rows[i], rows[lower] = rows[lower], row
		lower += int((uint32(bins[row]) - uint32(cut)) >> 31)
	}
	return lower
}
