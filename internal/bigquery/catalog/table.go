// Package catalog describes BigQuery tables, as exports of the INFORMATION_SCHEMA views show them.
package catalog

import (
	"slices"
	"strings"
	"time"

	"floorplan/internal/layout"
	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// BigQuery's limits, and the sizes at which its features start to work.
const (
	MaxPartitions       = 10_000
	MaxPartitionsPerJob = 4_000
	MaxClusterColumns   = 4
	// MinBilledBytes is charged for each table that a query reads, however little it reads.
	MinBilledBytes = 10 << 20
	// BlockBytes is the least size at which clustering skips anything. Real blocks vary.
	BlockBytes = 64 << 20
	// MinIndexedBytes is the table size below which a search index stays empty.
	MinIndexedBytes = 10e9
)

// The pseudocolumns of a table that is partitioned by ingestion time.
const (
	IngestionTime = "_PARTITIONTIME"
	IngestionDate = "_PARTITIONDATE"
)

// The table options that floorplan reads.
const (
	RequireFilter   = "require_partition_filter"
	PartitionExpiry = "partition_expiration_days"
	TableExpiry     = "expiration_timestamp"
	EncryptionKey   = "kms_key_name"
)

// Table is one table or view. What the exports do not say is left zero.
type Table struct {
	Name Name
	// Kind is table_type: BASE TABLE, VIEW and so on.
	Kind    string
	Created time.Time
	Columns []Column
	// Schema lists the leaves of Columns, then any pseudocolumns.
	Schema schema.Schema
	Today  Design
	// GrainGuessed says that no export gave the period or the range of today's partitions.
	GrainGuessed bool
	// DDL is the statement that would create the table, and ColumnList the part within its brackets.
	DDL, ColumnList string
	// Options holds SQL literals, quotes included, by lower-case name.
	Options        map[string]string
	Rows, Bytes    int64
	PartitionCount int64
	// FirstPartition and LastPartition are the starts of the oldest and newest time partitions.
	FirstPartition, LastPartition time.Time
	Index                         *Index
}

// Column is a top-level column.
type Column struct {
	Name string
	// Type is as SQL spells it, such as ARRAY<STRING(10)>.
	Type               string
	Required, Collated bool
}

// Index is a search index.
type Index struct {
	Name string
	// Columns is nil for ALL COLUMNS, and where the export does not list them.
	Columns  []string
	Analyzer string
	Disabled bool
	// Coverage is the percentage of the table that has been indexed.
	Coverage int64
	// DDL is the statement that made the index, if it exists.
	DDL string
}

// Design is how a table is partitioned and clustered.
type Design struct {
	Partition Partitioning
	Cluster   []string
}

// Partitioning is by time, with a Grain, or by integer range, with a Width. The zero value is none.
type Partitioning struct {
	// Column is IngestionTime for a table partitioned by when its rows arrived.
	Column            string
	Grain             layout.Grain
	Start, End, Width int64
}

// Exists reports whether the table is partitioned at all.
func (p Partitioning) Exists() bool { return p.Column != "" }

// Equal reports whether two designs place rows alike.
func (d Design) Equal(other Design) bool {
	return d.Partition == other.Partition && slices.Equal(d.Cluster, other.Cluster)
}

// Spec is the design in floorplan's notation, where clustering is a sort.
func (d Design) Spec() layout.Spec {
	spec := layout.Spec{Kind: layout.None}
	if p := d.Partition; p.Exists() {
		spec.Partition = &layout.Partition{Column: schema.Path{p.Column}, Grain: p.Grain, Width: p.Width}
	}
	for _, name := range d.Cluster {
		spec.Kind, spec.Columns = layout.Sort, append(spec.Columns, schema.Path{name})
	}
	return spec
}

// Stored reports whether the table holds rows that a user can lay out, unlike a view or a snapshot.
func (t *Table) Stored() bool {
	return slices.Contains([]string{"", "BASE TABLE", "BASE_TABLE", "TABLE", "CLONE"}, t.Kind)
}

// RequiresFilter reports whether BigQuery rejects queries that do not filter on the partition column.
func (t *Table) RequiresFilter() bool {
	return t.Today.Partition.Exists() && strings.EqualFold(Unquote(t.Options[RequireFilter]), "true")
}

// Column finds a top-level column or a pseudocolumn, in any letter case. It is zero if there is none.
func (t *Table) Column(name string) Column {
	for _, columns := range [][]Column{t.Columns, pseudocolumns} {
		for _, c := range columns {
			if strings.EqualFold(c.Name, name) {
				return c
			}
		}
	}
	return Column{}
}

var pseudocolumns = []Column{{Name: IngestionTime, Type: "TIMESTAMP"}, {Name: IngestionDate, Type: "DATE"}}

// Pseudo reports whether BigQuery supplies the column, at no charge.
func (c Column) Pseudo() bool { return c.Name == IngestionTime || c.Name == IngestionDate }

// Clusters reports whether BigQuery can cluster by the column.
func (c Column) Clusters() bool { return scalars[c.Base()].clusters && !c.Collated && !c.Pseudo() }

// Grains lists the periods by which the column can partition, finest first.
func (c Column) Grains() []layout.Grain {
	switch c.Base() {
	case "TIMESTAMP", "DATETIME":
		return []layout.Grain{layout.Hour, layout.Day, layout.Month, layout.Year}
	case "DATE":
		return []layout.Grain{layout.Day, layout.Month, layout.Year}
	}
	return nil
}

// Sampled reports whether a sample should hold the column, as one that a layout could use.
func (c Column) Sampled() bool {
	return !c.Pseudo() && scalars[c.Base()].clusters && c.Scalar().Kind != value.Opaque
}
