package pq

import (
	"slices"
	"strings"

	"floorplan/internal/schema"
)

// A mapping ties a file's leaves to a table's columns. An index of -1 means none.
type mapping struct {
	// leafOf is by column.
	leafOf []int
	// owner, by leaf, is the column that its bytes count toward. One column may own several leaves:
	// those of a variant, or of a list whose inner names differ from the table's.
	owner []int
	// byID says that both the file and the table carry field ids, which then alone decide.
	byID, tableHasIDs bool
}

func storedPath(c schema.Column) schema.Path {
	if c.Stored != nil {
		return c.Stored
	}
	return c.Path
}

func mapLeaves(leaves []*node, columns schema.Schema) mapping {
	ids, names := map[int]int{}, newFinder()
	for i, c := range columns {
		names.add(storedPath(c), i)
		for _, alias := range c.Aliases {
			names.add(alias, i)
		}
		if c.FieldID != 0 {
			ids[c.FieldID] = i
		}
	}
	paths := make([]schema.Path, len(leaves))
	m := mapping{leafOf: slices.Repeat([]int{-1}, len(columns)), tableHasIDs: len(ids) > 0}
	for i, leaf := range leaves {
		paths[i] = leaf.path()
		m.byID = m.byID || len(ids) > 0 && leaf.FieldID.V > 0
	}
	m.owner = names.match(paths)
	for i, leaf := range leaves {
		named := m.owner[i]
		if at, ok := ids[int(leaf.FieldID.V)]; ok {
			m.owner[i] = at
		} else if leaf.FieldID.V > 0 && named >= 0 && columns[named].FieldID != 0 {
			m.owner[i] = -1 // a dropped column, whose name was used again
			continue
		}
		if m.owner[i] >= 0 {
			m.leafOf[m.owner[i]] = i
		} else {
			m.owner[i] = enclosing(leaf, columns, ids)
		}
	}
	return m
}

// enclosing finds the column that a leaf is an inner part of.
func enclosing(leaf *node, columns schema.Schema, ids map[int]int) int {
	for _, field := range leaf.lineage() {
		if at, ok := ids[int(field.FieldID.V)]; ok {
			return at
		}
	}
	path, collection := leaf.path(), leaf.collection()
	return slices.IndexFunc(columns, func(c schema.Column) bool {
		if c.FieldID != 0 && leaf.FieldID.V > 0 {
			return false
		}
		stored := storedPath(c)
		return len(stored) < len(path) && within(path, stored) || c.Repeated && collection != nil && within(stored, collection)
	})
}

func within(path, prefix schema.Path) bool {
	return len(path) >= len(prefix) && slices.EqualFunc(path[:len(prefix)], prefix, strings.EqualFold)
}
