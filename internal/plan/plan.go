// Package plan is advice that has been saved: plain, versioned data bound to tables and their schemas.
package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/schema"
	"floorplan/internal/table"
)

// Version is the format that this release writes.
const Version = 1

// Plan says how to lay out one table or several, such as both sides of a bucketed join.
type Plan struct {
	Version int     `json:"floorplan_plan"`
	Tables  []Table `json:"tables"`
}

// Table is the plan for one table.
type Table struct {
	Name     string        `json:"name"`
	Identity string        `json:"identity"`
	Schema   schema.Schema `json:"schema"`
	Layout   layout.Layout `json:"layout"`
	Sizes    layout.Sizes  `json:"sizes"`
	// Bloom lists the columns that get Bloom filters.
	Bloom []schema.Path `json:"bloom,omitempty"`
	// Folders says that the user asked for the layout's partition, so a plain table gets key=value folders.
	Folders bool `json:"folders,omitempty"`
}

// Of makes a plan of the current version.
func Of(tables ...Table) Plan { return Plan{Version: Version, Tables: tables} }

// TableFor binds a layout to the table that it was made for.
func TableFor(snapshot *table.Snapshot, l layout.Layout, sizes layout.Sizes) Table {
	return Table{Name: snapshot.Name, Identity: snapshot.Identity, Schema: snapshot.Schema, Layout: l, Sizes: sizes}
}

// For finds a table's part of the plan. It refuses a plan made for another table or schema.
func (p Plan) For(snapshot *table.Snapshot) (Table, error) {
	i := slices.IndexFunc(p.Tables, func(t Table) bool { return t.Identity == snapshot.Identity })
	if i < 0 {
		return Table{}, fmt.Errorf("the plan was made for another table than %s: run `floorplan advise --plan` on this one", snapshot.Name)
	}
	same := func(a, b schema.Column) bool { return slices.Equal(a.Path, b.Path) && a.Type == b.Type }
	if !slices.EqualFunc(p.Tables[i].Schema, snapshot.Schema, same) {
		return Table{}, fmt.Errorf("the schema of %s has changed since the plan was made: run `floorplan advise --plan` again", snapshot.Name)
	}
	return p.Tables[i], nil
}

// Save replaces the file at path in one step. A plan holds values from the table, so only its owner may read it.
func (p Plan) Save(path string) error {
	data, err := json.Marshal(p)
	if err != nil {
		return fmt.Errorf("saving the plan: %w", err)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".plan-*") // mode 0600
	if err != nil {
		return fmt.Errorf("cannot save the plan in %s (%w): name a folder that you may write to", filepath.Dir(path), errors.Unwrap(err))
	}
	_, err = file.Write(append(data, '\n'))
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("saving the plan: %w", errors.Join(err, os.Remove(file.Name())))
	}
	return nil
}

// Load reads a saved plan.
func Load(path string) (Plan, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Plan{}, fmt.Errorf("reading the plan: %w", err)
	}
	var p Plan
	err = json.Unmarshal(data, &p)
	switch {
	case p.Version > Version:
		return Plan{}, fmt.Errorf("%s is a plan of version %d, from a newer floorplan: upgrade to apply it", path, p.Version)
	case err != nil:
		return Plan{}, fmt.Errorf("%s is not a plan (%w): make one with `floorplan advise --plan`", path, err)
	case p.Version < 1 || slices.ContainsFunc(p.Tables, func(t Table) bool { return t.Sizes.GroupRows < 0 || t.Sizes.FileRows < 0 }):
		return Plan{}, fmt.Errorf("%s is not a plan: make one with `floorplan advise --plan`", path)
	}
	return p, nil
}
