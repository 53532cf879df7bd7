package delta

import (
	"context"
	"fmt"
	"strings"

	"floorplan/internal/pq"
	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// loadCheckpoint takes in one file of a checkpoint, and the sidecars that it names.
func (t *Table) loadCheckpoint(ctx context.Context, s *state, location string) error {
	read := t.readCheckpoint
	if strings.HasSuffix(location, ".json") {
		read = t.readActions
	}
	actions, err := read(ctx, location)
	if err != nil {
		return err
	}
	for _, each := range actions {
		if each.Sidecar == nil {
			continue
		}
		sidecar, err := locate(storage.Join(t.root, logFolder, "_sidecars"), each.Sidecar.Path)
		if err != nil {
			return err
		}
		files, err := t.readCheckpoint(ctx, sidecar)
		if err != nil {
			return err
		}
		if err := t.gather(s, files); err != nil {
			return err
		}
	}
	return t.gather(s, actions)
}

func (t *Table) readCheckpoint(ctx context.Context, location string) ([]action, error) {
	object, err := t.store.Stat(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("reading the Delta checkpoint: %w", err)
	}
	file, err := pq.Open(ctx, table.File{Location: location, Size: object.Size, Open: table.Opener(t.store, location)}, nil)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var actions []action
	for group := range file.Groups() {
		rows := &checkpointRows{file: file, group: group, columns: file.Schema()}
		actions = append(append(actions, rows.definitions()...), rows.files()...)
		if rows.err != nil {
			return nil, rows.err
		}
	}
	return actions, nil
}

// checkpointRows reads a row group of a checkpoint by column. A column that is absent, or that
// fails to be read, is all NULL; err holds the first failure.
type checkpointRows struct {
	file    *pq.File
	group   int
	columns schema.Schema
	err     error
}

func (c *checkpointRows) len() int { return c.file.GroupRows(c.group) }

func (c *checkpointRows) vector(column int) *cells {
	vector, err := c.file.Vector(c.group, column)
	if err != nil {
		c.err = err
		return c.absent()
	}
	return &cells{vector}
}

func (c *checkpointRows) absent() *cells {
	return &cells{pq.Repeat(value.Type{Kind: value.String}, value.Null, c.len())}
}

func (c *checkpointRows) field(path ...string) *cells {
	if leaves := c.columns.Under(path); len(leaves) == 1 {
		return c.vector(leaves[0])
	}
	return c.absent()
}

type cells struct{ value.Vector }

func (c *cells) text(row int) string {
	if c.IsNull(row) {
		return ""
	}
	return c.At(row).Bytes
}

func (c *cells) number(row int) int64 {
	if c.IsNull(row) {
		return 0
	}
	return c.At(row).Int()
}

// slots reads the nth leaf of a list or a map.
func (c *checkpointRows) slots(nth int, path ...string) [][]value.Value {
	if leaves := c.columns.Under(path); nth < len(leaves) {
		slots, err := c.file.Slots(c.group, leaves[nth])
		if err == nil {
			return slots
		}
		c.err = err
	}
	return make([][]value.Value, c.len())
}

func (c *checkpointRows) lists(path ...string) func(row int) []string {
	elements := c.slots(0, path...)
	return func(row int) []string {
		texts := []string{}
		for _, element := range elements[row] {
			if element != value.Null {
				texts = append(texts, element.Bytes)
			}
		}
		return texts
	}
}

func (c *checkpointRows) maps(path ...string) func(row int) map[string]*string {
	keys, values := c.slots(0, path...), c.slots(1, path...)
	return func(row int) map[string]*string {
		entries := map[string]*string{}
		for i, key := range keys[row] {
			if key == value.Null {
				continue
			}
			if entries[key.Bytes] = nil; i < len(values[row]) && values[row][i] != value.Null {
				entries[key.Bytes] = &values[row][i].Bytes
			}
		}
		return entries
	}
}

// definitions reads the protocol, the metadata and the sidecars.
func (c *checkpointRows) definitions() []action {
	var (
		reader, writer = c.field("protocol", "minReaderVersion"), c.field("protocol", "minWriterVersion")
		readerFeatures = c.lists("protocol", "readerFeatures")
		writerFeatures = c.lists("protocol", "writerFeatures")
		id, fields     = c.field("metaData", "id"), c.field("metaData", "schemaString")
		name, about    = c.field("metaData", "name"), c.field("metaData", "description")
		partitions     = c.lists("metaData", "partitionColumns")
		configuration  = c.maps("metaData", "configuration")
		sidecar        = c.field("sidecar", "path")
		actions        []action
	)
	for row := range c.len() {
		switch {
		case !reader.IsNull(row):
			actions = append(actions, action{Protocol: &protocol{
				int(reader.number(row)), int(writer.number(row)), readerFeatures(row), writerFeatures(row),
			}})
		case !id.IsNull(row):
			m := &metadata{
				ID: id.text(row), Name: name.text(row), Description: about.text(row),
				SchemaString: fields.text(row), PartitionColumns: partitions(row), Configuration: map[string]string{},
			}
			for key, text := range configuration(row) {
				if text != nil {
					m.Configuration[key] = *text
				}
			}
			actions = append(actions, action{Metadata: m})
		case !sidecar.IsNull(row):
			actions = append(actions, action{Sidecar: &fileAction{Path: sidecar.text(row)}})
		}
	}
	return actions
}

func (c *checkpointRows) files() []action {
	var (
		path, size, modified = c.field("add", "path"), c.field("add", "size"), c.field("add", "modificationTime")
		partition, tags      = c.maps("add", "partitionValues"), c.maps("add", "tags")
		stats, vector        = c.stats(), c.deletionVectors()
		actions              []action
	)
	for row := range c.len() {
		if !path.IsNull(row) {
			actions = append(actions, action{Add: &fileAction{
				Path: path.text(row), Size: size.number(row), ModificationTime: modified.number(row),
				PartitionValues: partition(row), Tags: tags(row), Stats: stats(row), Vector: vector(row),
			}})
		}
	}
	return actions
}

func (c *checkpointRows) deletionVectors() func(row int) *deletionVector {
	field := func(name string) *cells { return c.field("add", "deletionVector", name) }
	kind, path, offset := field("storageType"), field("pathOrInlineDv"), field("offset")
	size, cardinality := field("sizeInBytes"), field("cardinality")
	return func(row int) *deletionVector {
		if kind.IsNull(row) {
			return nil
		}
		vector := &deletionVector{kind.text(row), path.text(row), nil, size.number(row), cardinality.number(row)}
		if !offset.IsNull(row) {
			vector.Offset = new(offset.number(row))
		}
		return vector
	}
}

// stats gives a file's statistics as text, also where the checkpoint keeps them only as columns.
func (c *checkpointRows) stats() func(row int) string {
	text, parsed := c.field("add", "stats"), map[int]*cells{}
	for _, leaf := range c.columns.Under(schema.Path{"add", "stats_parsed"}) {
		if c.columns[leaf].Orderable() {
			parsed[leaf] = c.vector(leaf)
		}
	}
	return func(row int) string {
		if !text.IsNull(row) || len(parsed) == 0 {
			return text.text(row)
		}
		var s stats
		for leaf, column := range parsed {
			s.set(c.columns[leaf].Path[2:], column.Type, column.At(row))
		}
		return s.String()
	}
}
