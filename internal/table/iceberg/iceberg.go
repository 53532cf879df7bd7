// Package iceberg is the Iceberg table format, through iceberg-go.
//
// A commit never relies on a catalog to merge it with others. It reloads the table, proves that
// the files it replaces are live and have exactly the deletes that the rewrite applied, and asks
// the catalog to accept it only if the table has not moved since. See commit.go.
package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/catalog"
	iceio "github.com/apache/iceberg-go/io"
	icetable "github.com/apache/iceberg-go/table"

	"floorplan/internal/storage"
)

// Table implements table.Table.
type Table struct {
	name icetable.Identifier
	// catalog is nil for a table that was opened by its metadata file, and so cannot be changed.
	catalog icetable.CatalogIO
	load    func(context.Context) (*icetable.Table, error)
	store   func(*icetable.Table) storage.Store
}

// Open finds namespace.table in the catalog at a URI.
func Open(ctx context.Context, catalogURI, name string) (*Table, error) {
	identifier := strings.Split(name, ".")
	if len(identifier) < 2 || slices.Contains(identifier, "") || strings.Contains(name, "/") {
		return nil, fmt.Errorf("%w: with a catalog, write the table as namespace.table, not %q", ErrAddress, name)
	}
	found, err := connect(ctx, catalogURI, identifier)
	if err != nil {
		return nil, loadError(identifier, err)
	}
	return inCatalog(found, identifier), nil
}

func inCatalog(found icetable.CatalogIO, name icetable.Identifier) *Table {
	return &Table{name: name, catalog: found, store: storeOf, load: func(ctx context.Context) (*icetable.Table, error) {
		loaded, err := found.LoadTable(ctx, name)
		return loaded, loadError(name, err)
	}}
}

func loadError(name icetable.Identifier, err error) error {
	switch {
	case err == nil || errors.Is(err, ErrAddress):
		return err
	case errors.Is(err, catalog.ErrNoSuchTable), errors.Is(err, catalog.ErrNoSuchNamespace):
		return fmt.Errorf("the catalog has no table %s: check its namespace and name", strings.Join(name, "."))
	}
	return fmt.Errorf("loading %s from the catalog: %w", strings.Join(name, "."), err)
}

// IsMetadataFile reports whether a location is named as a table's metadata file is.
func IsMetadataFile(location string) bool {
	return strings.HasSuffix(strings.TrimSuffix(location, ".gz"), ".metadata.json")
}

// OpenFile reads a table as one of its metadata files describes it.
func OpenFile(location string) *Table {
	folder, _ := storage.Split(location)
	home, _ := storage.Split(folder)
	_, name := storage.Split(home)
	return &Table{name: []string{name}, store: storeOf, load: func(ctx context.Context) (*icetable.Table, error) {
		loaded, err := icetable.NewFromLocation(ctx, []string{name}, location, iceio.LoadFSFunc(storeProperties(), location), nil)
		if err != nil {
			return nil, fmt.Errorf("reading %s as Iceberg metadata: %w", location, err)
		}
		return loaded, nil
	}}
}
