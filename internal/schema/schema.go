// Package schema names a table's columns. Everything else refers to a column by its index here.
package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"floorplan/internal/value"
)

// Path names a column, or a field within structs, as SQL does.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// Column is one leaf of a table's schema.
type Column struct {
	Path Path       `json:"path"`
	Type value.Type `json:"type"`
	// Repeated marks a leaf within a list or a map. It is copied, but never a key and never pruned.
	Repeated bool `json:"repeated,omitempty"`
	// Partition marks a column that is constant in each file, and known without opening it.
	Partition bool `json:"partition,omitempty"`
	// FieldID, when not zero, finds the column in files that carry ids.
	FieldID int `json:"field_id,omitempty"`
	// GroupIDs are the ids of the groups on the way to a nested leaf, or 0 where a group has none.
	// A rewrite gives them to files that lack ids.
	GroupIDs []int `json:"-"`
	// Stored is the column's path in the files, where a format maps names. Nil means Path.
	Stored Path `json:"-"`
	// Aliases are other paths that it may have in files without ids.
	Aliases []Path `json:"-"`
}

// Name is the column's path as people write it.
func (c Column) Name() string { return c.Path.String() }

// Orderable reports whether the column can be a key of a layout, or prune.
func (c Column) Orderable() bool { return !c.Repeated && c.Type.Kind != value.Opaque }

// Schema lists a table's leaves, in order.
type Schema []Column

// Under lists the leaves at or below a path. Letter case counts only where it tells columns apart.
func (s Schema) Under(path Path) []int {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		var found []int
		for i, c := range s {
			if len(c.Path) >= len(path) && slices.EqualFunc(c.Path[:len(path)], path, same) {
				found = append(found, i)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// Key finds a column that is to order rows. Its error suggests the nearest name.
func (s Schema) Key(path Path) (int, error) {
	found := s.Under(path)
	switch {
	case len(found) == 0:
		return 0, fmt.Errorf("the table has no column %q%s", path, s.suggest(path))
	case !s[found[0]].Orderable():
		return 0, fmt.Errorf("column %q is a list, a map or a type with no order: choose another", path)
	case len(s[found[0]].Path) > len(path):
		return 0, fmt.Errorf("column %q is a struct: name one of its fields, such as %s", path, s[found[0]].Path)
	case len(found) > 1:
		return 0, fmt.Errorf("column %q is ambiguous: spell it in the table's letter case", path)
	}
	return found[0], nil
}

func (s Schema) suggest(path Path) string {
	if len(s) == 0 {
		return ""
	}
	distance := func(c Column) int {
		return levenshtein.ComputeDistance(strings.ToLower(c.Name()), strings.ToLower(path.String()))
	}
	nearest := slices.MinFunc(s, func(a, b Column) int { return distance(a) - distance(b) })
	if 2*distance(nearest) > len(nearest.Name())+1 {
		return ": `floorplan inspect` lists its columns"
	}
	return fmt.Sprintf(": did you mean %q?", nearest.Name())
}
