package catalog

import (
	"fmt"
	"slices"

	"floorplan/internal/phrase"
)

// Catalog is the tables that a folder of exports describes.
type Catalog struct {
	// Tables are in order of name.
	Tables []*Table
}

// Find is the one table that a user's name means.
func (c *Catalog) Find(name string) (*Table, error) {
	wanted := ParseName(name)
	found := slices.DeleteFunc(slices.Clone(c.Tables), func(t *Table) bool { return !t.Name.Agrees(wanted) })
	if len(found) == 0 {
		return nil, fmt.Errorf("the exports have no table %q: spell it as project.dataset.table, in its own letter case", name)
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%q could be %s: give its full name, such as %s", name, phrase.Plural(len(found), "table"), found[0].Name)
	}
	if !found[0].Stored() {
		return nil, fmt.Errorf("%s is of type %s, and has no layout of its own: name a table", found[0].Name, found[0].Kind)
	}
	return found[0], nil
}
