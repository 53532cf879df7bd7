package export

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/parquet-go/parquet-go"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/client"
	"floorplan/internal/bigquery/ddl"
	"floorplan/internal/value"
)

const (
	sampleRows = 250_000
	// sampledBytes is how much of a large table is read. TABLESAMPLE takes whole blocks, each of
	// much the same rows, so it takes many, and few rows are kept from each.
	sampledBytes = 200e9
)

// Sample draws rows of some top-level columns of t into the samples folder of dir.
func Sample(ctx context.Context, c *client.Client, t *catalog.Table, columns []string, dir string) (File, error) {
	if len(columns) == 0 {
		return File{}, fmt.Errorf("%s needs no sample: no job filters on a column that a layout could use", t.Name)
	}
	if t.Rows == 0 {
		return File{}, fmt.Errorf("%s cannot be sampled, because the exports give it no rows: get access to TABLE_STORAGE or PARTITIONS", t.Name)
	}
	approved, err := c.Approve(ctx, client.Query{Purpose: "sample " + t.Name.String(), SQL: sampleSQL(t, columns)})
	if err != nil {
		return File{}, err
	}
	file := File{Path: filepath.Join(dir, catalog.SampleFolder, t.Name.String()+".parquet")}
	err = writeWhole(file.Path, func(w io.Writer) error {
		rows := newRowWriter(w, t, columns)
		_, err := c.Run(ctx, approved[0], func(row client.Row) error {
			file.Rows++
			return rows.write(row)
		})
		if err != nil {
			return err
		}
		return rows.Close()
	})
	return file, err
}

func sampleSQL(t *catalog.Table, columns []string) string {
	share, clause := 1.0, ""
	if t.Bytes > sampledBytes {
		share = sampledBytes / float64(t.Bytes)
		clause = fmt.Sprintf("TABLESAMPLE SYSTEM (%f PERCENT)", 100*share)
	}
	text := func(column string) string { return "CAST(" + catalog.Identifier(column) + " AS STRING)" }
	keep := fmt.Sprintf("RAND() < %g", sampleRows/(share*float64(t.Rows)))
	return "SELECT " + catalog.List(columns, text) + " " + ddl.From(t, clause, keep)
}

// rowWriter turns the text of cells back into typed Parquet columns.
type rowWriter struct {
	*parquet.Writer
	types []value.Type
	// leaves holds the file's index of each column, since a parquet.Group orders them by name.
	leaves []int
}

func newRowWriter(w io.Writer, t *catalog.Table, columns []string) rowWriter {
	var rows rowWriter
	group := parquet.Group{}
	for _, name := range columns {
		typ := t.Column(name).Scalar()
		rows.types, group[name] = append(rows.types, typ), parquet.Optional(nodeOf(typ))
	}
	fileSchema := parquet.NewSchema("sample", group)
	for _, name := range columns {
		leaf, _ := fileSchema.Lookup(name)
		rows.leaves = append(rows.leaves, leaf.ColumnIndex)
	}
	rows.Writer = parquet.NewWriter(w, fileSchema, parquet.Compression(&parquet.Zstd))
	return rows
}

func nodeOf(t value.Type) parquet.Node {
	switch t.Kind {
	case value.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case value.Int:
		return parquet.Int(t.Bits)
	case value.Decimal:
		return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(t.DecimalBytes()))
	case value.Date:
		return parquet.Date()
	case value.Timestamp:
		return parquet.TimestampAdjusted(parquet.Microsecond, t.Zoned)
	}
	return parquet.String()
}

func (w rowWriter) write(cells client.Row) error {
	row := make(parquet.Row, len(w.leaves))
	for i, cell := range cells {
		leaf := w.leaves[i]
		if row[leaf] = parquet.NullValue().Level(0, 0, leaf); !cell.Valid {
			continue
		}
		v, err := w.types[i].Parse(cell.String)
		if err != nil {
			return err
		}
		row[leaf] = stored(w.types[i], v).Level(0, 1, leaf)
	}
	_, err := w.WriteRows([]parquet.Row{row})
	return err
}

func stored(t value.Type, v value.Value) parquet.Value {
	switch t.Kind {
	case value.Bool:
		return parquet.BooleanValue(v.Word != 0)
	case value.Int, value.Timestamp:
		return parquet.Int64Value(v.Int())
	case value.Date:
		return parquet.Int32Value(int32(v.Int()))
	case value.Decimal:
		twosComplement := []byte(v.Bytes)
		twosComplement[0] ^= 0x80
		return parquet.FixedLenByteArrayValue(twosComplement)
	}
	return parquet.ByteArrayValue([]byte(v.Bytes))
}
