package learn

import (
	"math"
	"slices"

	"floorplan/internal/layout"
)

// worth gives the cost and the row groups of a subtree pruned at a price, and whether its top cut stays.
func (b *builder) worth(n *node, price float64) (cost, groups float64, kept bool) {
	cost, groups = b.cost(n.Leaf, price), b.groups(n.Leaf)
	if n.lower == nil {
		return cost, groups, false
	}
	lowerCost, lowerGroups, _ := b.worth(n.lower, price)
	upperCost, upperGroups, _ := b.worth(n.upper, price)
	if lowerCost+upperCost < cost {
		return lowerCost + upperCost, lowerGroups + upperGroups, true
	}
	return cost, groups, false
}

// priceFor finds the lowest price at which the tree has no more leaves than it may.
func (b *builder) priceFor(root *node) float64 {
	low, high := 1e-12, 1.0
	for high > low*1.0001 {
		middle := math.Sqrt(low * high)
		if _, groups, _ := b.worth(root, middle); groups > float64(b.Leaves) {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// harvest prunes the tree to size and gives its cuts as values.
func (b *builder) harvest(root *node) Grown {
	b.price = b.priceFor(root)
	grown := Grown{Tree: &layout.Tree{}}
	var axes []int
	var walk func(n *node)
	walk = func(n *node) {
		if _, _, kept := b.worth(n, b.price); !kept {
			grown.Tree.Nodes, grown.Leaves = append(grown.Tree.Nodes, layout.Node{}), append(grown.Leaves, n.Leaf)
			return
		}
		axis := b.Model.Axes[n.axis]
		if !slices.Contains(axes, n.axis) {
			axes, grown.Tree.Keys = append(axes, n.axis), append(grown.Tree.Keys, b.Model.Sample.Key(axis.Column))
		}
		grown.Tree.Nodes = append(grown.Tree.Nodes, layout.Node{Key: slices.Index(axes, n.axis), Below: new(axis.Cut(n.bin))})
		walk(n.lower)
		walk(n.upper)
	}
	walk(root)
	if axes == nil {
		grown.Tree = nil
	}
	return grown
}
