package querylog

import (
	"bufio"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/jsonlite"
)

// maxObjectBytes bounds one top-level JSON object, which may be an envelope around many records.
const maxObjectBytes = 256 << 20

// readJSON reads objects one at a time, whether they stand in an array or on lines of their own.
func (in *input) readJSON(keys []string, yield func(*Record) bool) error {
	objects := bufio.NewScanner(in.text)
	objects.Buffer(make([]byte, headBytes), maxObjectBytes)
	objects.Split(new(objectSplitter).split)
	reader := jsonReader{keys: keys, yield: yield, record: Record{file: in.name}}
	n := 0
	for objects.Scan() {
		n++
		object, err := jsonlite.Parse(objects.Text())
		if err != nil {
			return fmt.Errorf("record %d is not valid JSON, or is cut short: export the file again", n)
		}
		if !reader.visit(object) {
			return nil
		}
	}
	switch err := objects.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("record %d is over %d MiB: export JSON Lines instead", n+1, maxObjectBytes>>20)
	case err == nil && n > 0 && reader.record.number == 0:
		return missingColumn(keys)
	default:
		return err
	}
}

type jsonReader struct {
	keys   []string
	yield  func(*Record) bool
	record Record
	// names are the last object's, whose header serves again while they stay the same.
	names, scratch []string
}

// visit yields an object that has a key, or else looks within it for an envelope's records, as
// in Athena's {"QueryExecutions": [...]}. It reports whether to go on.
func (j *jsonReader) visit(v *jsonlite.Value) bool {
	var children []*jsonlite.Value
	switch v.Kind() {
	case jsonlite.Array:
		children = slices.Collect(v.Array)
	case jsonlite.Object:
		if j.load(v); j.record.Has(j.keys...) {
			return j.yield(j.record.next(j.record.cells))
		}
		for _, field := range v.Object {
			children = append(children, field)
		}
	default:
	}
	return !slices.ContainsFunc(children, func(child *jsonlite.Value) bool { return !j.visit(child) })
}

func (j *jsonReader) load(object *jsonlite.Value) {
	j.scratch, j.record.cells = j.scratch[:0], j.record.cells[:0]
	j.flatten("", object)
	if j.record.header == nil || !slices.Equal(j.scratch, j.names) {
		j.names = slices.Clone(j.scratch)
		j.record.header = newHeader(j.names)
	}
}

// flatten gives each field of a struct a cell, after the struct's own, so that it is parsed once.
func (j *jsonReader) flatten(prefix string, object *jsonlite.Value) {
	for key, field := range object.Object {
		j.scratch, j.record.cells = append(j.scratch, prefix+key), append(j.record.cells, cellOf(field))
		if field.Kind() == jsonlite.Object && prefix == "" {
			j.flatten(key+".", field)
		}
	}
}

func cellOf(v *jsonlite.Value) string {
	switch v.Kind() {
	case jsonlite.Null:
		return ""
	case jsonlite.String:
		return v.String()
	default:
		return v.JSON()
	}
}

// objectSplitter cuts a stream at the braces of its outermost objects. It is several times faster
// than json.Decoder, which validates each value before it is parsed again.
type objectSplitter struct {
	// seen is how far into the current object earlier calls have read.
	seen, depth int
	quoted      bool
}

func (s *objectSplitter) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	start, i := 0, s.seen
	for ; i < len(data); i++ {
		switch c := data[i]; {
		case s.quoted:
			if s.quoted = c != '"'; c == '\\' {
				i++
			}
		case c == '{':
			if s.depth++; s.depth == 1 {
				start = i
			}
		case s.depth == 0:
		case c == '"':
			s.quoted = true
		case c == '}':
			if s.depth--; s.depth == 0 {
				s.seen = 0
				return i + 1, data[start : i+1], nil
			}
		}
	}
	switch {
	case s.depth == 0:
		return len(data), nil, nil
	case atEOF:
		return len(data), data[start:], bufio.ErrFinalToken
	}
	s.seen = i - start
	return start, nil, nil
}
