package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// listing is what a table's location names at one moment.
type listing struct {
	name, root string
	// pattern holds the names, below root, that a file's path must match. "**" matches any folders.
	pattern []string
	files   []storage.Object
	// others are visible files that are not taken for Parquet.
	others []storage.Object
}

var everything = []string{"**"}

func (t *Table) list(ctx context.Context) (listing, error) {
	object, err := t.store.Stat(ctx, t.location)
	if err == nil && (object.Size > 0 || !storage.Remote(t.location)) {
		root, name := storage.Split(t.location)
		return listing{name: stem(name), root: root, files: []storage.Object{object}}, nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return listing{}, err
	}
	// A folder may have a name that looks like a glob, so that reading comes second.
	found := listing{root: t.location, pattern: everything}
	objects, err := t.store.List(ctx, found.root)
	if root, pattern := splitGlob(t.location); err == nil && len(objects) == 0 && pattern != nil {
		found.root, found.pattern = root, pattern
		objects, err = t.store.List(ctx, root)
	}
	if err != nil {
		return listing{}, err
	}
	_, name := storage.Split(found.root)
	found.name = stem(name)
	if err := t.sift(ctx, &found, objects); err != nil {
		return listing{}, err
	}
	if len(found.files) == 0 {
		return listing{}, fmt.Errorf("found no Parquet file at %s: check the path, or give --catalog for an Iceberg table", t.location)
	}
	return found, nil
}

// sift keeps the data files. Hive and Athena give theirs no extension, so those are known by their first bytes.
func (t *Table) sift(ctx context.Context, found *listing, objects []storage.Object) error {
	for _, object := range objects {
		relative, _ := storage.Below(found.root, object.Location)
		if err := checkPlain(*found, relative); err != nil {
			return err
		}
		if !found.takes(relative) {
			continue
		}
		extension := strings.ToLower(path.Ext(relative))
		data := slices.Contains(parquetExtensions, extension)
		if slices.Contains(silentExtensions, extension) {
			var err error
			if data, err = t.startsAsParquet(ctx, object); err != nil {
				return err
			}
		}
		if data {
			found.files = append(found.files, object)
		} else if object.Size > 0 {
			found.others = append(found.others, object)
		}
	}
	return nil
}

func (t *Table) startsAsParquet(ctx context.Context, object storage.Object) (bool, error) {
	const magic = "PAR1"
	start, err := storage.ReadRange(ctx, t.store, object.Location, 0, min(object.Size, int64(len(magic))))
	return string(start) == magic, err
}

var (
	parquetExtensions = []string{".parquet", ".parq", ".pq", ".pqt", ".geoparquet"}
	// silentExtensions say nothing of a file's format.
	silentExtensions = []string{"", ".c000", ".snappy", ".gz", ".gzip", ".zst", ".zstd", ".lz4"}
)

func stem(name string) string {
	if extension := path.Ext(name); slices.Contains(parquetExtensions, strings.ToLower(extension)) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// checkPlain refuses a folder in which only a log can say which files count.
func checkPlain(found listing, relative string) error {
	if relative == storage.Join(table.OwnFolder, incompleteName) {
		return fmt.Errorf("%s is the result of a rewrite that has not finished: wait for it, or delete the folder and run it again", found.root)
	}
	if !slices.Equal(found.pattern, everything) {
		return nil
	}
	before, _, delta := strings.Cut("/"+relative, "/_delta_log/")
	switch {
	case delta && found.takes(strings.TrimPrefix(before+"/part", "/")):
		return fmt.Errorf("%s holds a Delta table, whose folder also has files that no longer count: name %s itself", found.root, found.root+before)
	case strings.HasSuffix(relative, ".metadata.json") && strings.Contains("/"+relative, "/metadata/"):
		return fmt.Errorf("%s holds an Iceberg table, whose folder also has files that no longer count: name it with --catalog, or name its newest metadata file", found.root)
	case strings.HasPrefix(relative, ".hoodie/"), strings.HasPrefix(relative, "_spark_metadata/"):
		return fmt.Errorf("%s is kept by Hudi or by a Spark stream, whose logs are %w", found.root, table.ErrUnsupported)
	}
	return nil
}

// takes reports whether a file at this path below the root would be looked at.
func (l listing) takes(relative string) bool {
	names := strings.Split(relative, "/")
	return l.pattern != nil && !slices.ContainsFunc(names, hidden) && matches(l.pattern, names)
}

// reaches reports whether an engine might take a file of any name from the folder of this path, or from
// one below it. DuckDB's globs skip no hidden folder.
func (l listing) reaches(relative string) bool {
	pattern := l.pattern
	if at := slices.Index(pattern, "**"); at >= 0 {
		pattern = pattern[:at]
	} else if len(pattern) > strings.Count(relative, "/") {
		pattern = pattern[:strings.Count(relative, "/")]
	}
	return l.pattern != nil && matches(pattern, strings.Split(relative, "/"))
}

// hidden is the rule of Spark, Hive and Arrow, by which _temporary and _SUCCESS are not data.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// splitGlob parts a location at its first name with a wildcard. Without one, the pattern is nil.
func splitGlob(location string) (root string, pattern []string) {
	wild := strings.IndexAny(location, "*?[")
	if wild < 0 {
		return location, nil
	}
	root, _ = storage.Split(location[:wild])
	rest, _ := storage.Below(root, location)
	return root, strings.Split(rest, "/")
}

// matches takes all below a folder that the pattern names, as Spark does.
func matches(pattern, names []string) bool {
	switch {
	case len(pattern) == 0:
		return true
	case len(names) == 0:
		return false
	case pattern[0] == "**":
		return matches(pattern[1:], names) || matches(pattern, names[1:])
	}
	ok, _ := path.Match(pattern[0], names[0]) // a malformed pattern matches nothing
	return ok && matches(pattern[1:], names[1:])
}
