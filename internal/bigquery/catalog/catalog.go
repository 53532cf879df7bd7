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
	named  map[string][]*Table
}

// Matching lists the tables that a name, full or not, could mean.
func (c *Catalog) Matching(name Name) []*Table {
	return slices.DeleteFunc(slices.Clone(c.named[name.Table]), func(t *Table) bool { return !t.Name.Agrees(name) })
}

// Find is the one table that a user's name means.
func (c *Catalog) Find(name string) (*Table, error) {
	found := c.Matching(ParseName(name))
	if len(found) == 0 {
		return nil, fmt.Errorf("the exports have no table %q: spell it as project.dataset.table, in its own letter case", name)
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%q could be %s: give its full name, such as %s", name, phrase.Plural(len(found), "table"), found[0].Name)
	}
	return found[0], nil
}

// Resolve is the table that a query run in a project means by a name, or nil.
func (c *Catalog) Resolve(name Name, project string) *Table {
	if name.Project == "" {
		name.Project = project
	}
	if found := c.Matching(name); len(found) == 1 {
		return found[0]
	}
	return nil
}
