package querylog

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/parquet-go/jsonlite"
)

// Record is one row of an export. A name matches whatever its letter case, spaces and
// underscores, and "a.b" finds a field of a struct, or of JSON text in column a. Given several
// names, a method reads the first that has a value. An absent or NULL value reads as zero.
type Record struct {
	header *header
	cells  []string
	file   string
	number int
	err    error
}

// Err is the first value of this record that could not be read as what was asked for.
func (r *Record) Err() error { return r.err }

// Has reports whether any of the names is a column, even an empty one.
func (r *Record) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		at := r.header.find(name)
		return at.cell >= 0 && len(at.within) == 0 || r.Text(name) != ""
	})
}

// Text reads a value as it was written, less the space around it. A struct or a list is JSON.
func (r *Record) Text(names ...string) string {
	text, _ := r.first(names)
	return text
}

func (r *Record) first(names []string) (text, name string) {
	for _, name := range names {
		at := r.header.find(name)
		if at.cell < 0 || at.cell >= len(r.cells) {
			continue
		}
		if len(at.within) == 0 {
			text = strings.TrimSpace(r.cells[at.cell])
		} else if found := r.Texts(name); len(found) > 0 {
			text = found[0]
		}
		if text != "" && !strings.EqualFold(text, "null") && text != `\N` {
			return text, name
		}
	}
	return "", ""
}

// Texts reads a list, or a field of each struct in a list: "referenced_tables.table_id".
func (r *Record) Texts(name string) []string {
	at := r.header.find(name)
	if at.cell < 0 || at.cell >= len(r.cells) || r.cells[at.cell] == "" {
		return nil
	}
	v, err := jsonlite.Parse(r.cells[at.cell])
	if err != nil {
		return nil
	}
	return collect(nil, v, at.within)
}

func collect(found []string, v *jsonlite.Value, path []string) []string {
	switch {
	case v.Kind() == jsonlite.Array:
		for element := range v.Array {
			found = collect(found, element, path)
		}
	case len(path) == 0:
		found = append(found, cellOf(v))
	case v.Kind() == jsonlite.Object:
		for key, field := range v.Object {
			if fold(key) == path[0] {
				found = collect(found, field, path[1:])
			}
		}
	}
	return found
}

// Int reads a count.
func (r *Record) Int(names ...string) int64 { return parsed(r, names, parseCount) }

// Bool reads true or false, or yes or no.
func (r *Record) Bool(names ...string) bool { return parsed(r, names, parseBool) }

// Time reads an instant. Without a zone it is UTC.
func (r *Record) Time(names ...string) time.Time { return parsed(r, names, parseTime) }

func parsed[T any](r *Record, names []string, parse func(string) (T, error)) T {
	var v T
	text, name := r.first(names)
	if text == "" {
		return v
	}
	v, err := parse(text)
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s: record %d: %s is %.40q: %w", r.file, r.number, name, text, err)
	}
	return v
}

// next readies the record for the following row.
func (r *Record) next(cells []string) *Record {
	r.cells, r.err = cells, nil
	r.number++
	return r
}

// header finds columns by name, and remembers where.
type header struct {
	names []string
	found map[string]place
}

// place is a cell, or -1, and a path into the JSON that the cell holds.
type place struct {
	cell   int
	within []string
}

func newHeader(names []string) *header {
	h := &header{names: make([]string, len(names)), found: map[string]place{}}
	for i, name := range names {
		h.names[i] = fold(name)
	}
	return h
}

func (h *header) find(name string) place {
	at, known := h.found[name]
	if known {
		return at
	}
	path := strings.Split(fold(name), ".")
	at.cell = -1
	for n := len(path); n > 0 && at.cell < 0; n-- {
		at = place{slices.Index(h.names, strings.Join(path[:n], ".")), path[n:]}
	}
	h.found[name] = at
	return at
}

// fold makes "Query Text", "QUERY_TEXT" and "queryText" one name.
func fold(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '.' || unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}
