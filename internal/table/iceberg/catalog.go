package iceberg

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/glue"
	_ "github.com/apache/iceberg-go/catalog/rest" // catalogs of type "rest"
	sqlcatalog "github.com/apache/iceberg-go/catalog/sql"
	icetable "github.com/apache/iceberg-go/table"
	_ "github.com/lib/pq"  // the "postgres" driver
	_ "modernc.org/sqlite" // the "sqlite" driver
)

// A REST catalog's secrets come from the environment, since other users can read a command line.
const (
	tokenVariable      = "FLOORPLAN_CATALOG_TOKEN"
	credentialVariable = "FLOORPLAN_CATALOG_CREDENTIAL"
)

// ErrAddress matches an error in how a catalog or a table is written.
var ErrAddress = errors.New("not an Iceberg address")

// connect reaches the catalog at a URI, whose query holds the catalog's properties.
func connect(ctx context.Context, uri string, name icetable.Identifier) (icetable.CatalogIO, error) {
	address, err := url.Parse(uri)
	if err != nil {
		return nil, fmt.Errorf("%w: the catalog is no URI: %w", ErrAddress, errors.Unwrap(err)) // err itself repeats any password
	}
	properties := storeProperties()
	for key, values := range address.Query() {
		properties[key] = values[0]
	}
	switch scheme, _, _ := strings.Cut(address.Scheme, "+"); cmp.Or(scheme, uri) {
	case "http", "https":
		address.RawQuery = ""
		properties["type"], properties["uri"] = string(catalog.REST), address.String()
		for key, variable := range map[string]string{"token": tokenVariable, "credential": credentialVariable} {
			if secret := os.Getenv(variable); secret != "" {
				properties[key] = secret
			}
		}
		return catalog.Load(ctx, "floorplan", properties)
	case "glue":
		properties["type"] = string(catalog.Glue)
		if address.Host != "" {
			properties[glue.CatalogIdKey] = address.Host
		}
		return catalog.Load(ctx, "floorplan", properties)
	case "sqlite":
		source, err := sqliteSource(address.Host + address.Path)
		if err != nil {
			return nil, err
		}
		return connectSQL(ctx, sqlcatalog.SQLite, source, name, properties)
	case "postgres", "postgresql":
		return connectSQL(ctx, sqlcatalog.Postgres, postgresSource(*address), name, properties)
	}
	return nil, fmt.Errorf("%w: a catalog is sqlite:///FILE, postgresql://HOST/DATABASE, glue, or the URL of a REST catalog", ErrAddress)
}

// sqliteSource reads sqlite:///a/b as SQLAlchemy does, as a relative path, or else as /a/b.
func sqliteSource(path string) (string, error) {
	for _, file := range []string{strings.TrimPrefix(path, "/"), path} {
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			escaped := (&url.URL{Path: file}).EscapedPath()
			return "file:" + escaped + "?mode=rw&_pragma=busy_timeout(60000)", nil
		}
	}
	return "", fmt.Errorf("there is no SQLite catalog at %s: check the path after sqlite:///", strings.TrimPrefix(path, "/"))
}

// postgresSource leaves out the catalog's properties, which the server would refuse.
func postgresSource(address url.URL) string {
	query := address.Query()
	for key := range query {
		if key == "name" || strings.Contains(key, ".") {
			query.Del(key)
		}
	}
	address.Scheme, address.RawQuery = "postgres", query.Encode()
	return address.String()
}

func connectSQL(ctx context.Context, dialect sqlcatalog.SupportedDialect, source string, name icetable.Identifier, properties ice.Properties) (icetable.CatalogIO, error) {
	db, err := sql.Open(string(dialect), source)
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(0) // hours may pass between two uses, and a table has no Close
	owner := properties["name"]
	if owner == "" {
		if owner, err = catalogHolding(ctx, db, name); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	properties["init_catalog_tables"] = "false"
	return sqlcatalog.NewCatalog(owner, db, dialect, properties)
}

// catalogHolding names the one catalog, of those that share a database, that has a table.
func catalogHolding(ctx context.Context, db *sql.DB, name icetable.Identifier) (string, error) {
	const query = "SELECT catalog_name FROM iceberg_tables WHERE table_namespace = $1 AND table_name = $2"
	rows, err := db.QueryContext(ctx, query, strings.Join(catalog.NamespaceFromIdent(name), "."), catalog.TableNameFromIdent(name))
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var owners []string
	for rows.Next() {
		var owner string
		if err := rows.Scan(&owner); err != nil {
			return "", err
		}
		owners = append(owners, owner)
	}
	switch {
	case rows.Err() != nil:
		return "", rows.Err()
	case len(owners) == 0:
		return "", catalog.ErrNoSuchTable
	case len(owners) > 1:
		slices.Sort(owners)
		return "", fmt.Errorf("the catalogs %q each have such a table: add ?name=CATALOG to the URI", owners)
	}
	return owners[0], nil
}
