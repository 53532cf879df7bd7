// Package ddl writes the statements and settings that give a BigQuery table a design.
// It runs none of them.
package ddl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/layout"
)

// The endings of the names of a new table, and of the original once it is swapped out.
const (
	newSuffix  = "_floorplan"
	keptSuffix = "_before_floorplan"
)

// stepOptions are never copied to a new table: one rejects queries and the other deletes rows,
// so each is a step of its own.
var stepOptions = []string{catalog.RequireFilter, catalog.PartitionExpiry}

// Create is the statement for a new, empty table beside t, with t's columns and the design.
func Create(t *catalog.Table, d catalog.Design) string {
	lines := []string{"CREATE TABLE " + t.Name.Sibling(t.Name.Table+newSuffix).SQL() + " (", "  " + columnList(t), ")"}
	if d.Partition.Exists() {
		lines = append(lines, "PARTITION BY "+partitionBy(t, d.Partition))
	}
	if len(d.Cluster) > 0 {
		lines = append(lines, "CLUSTER BY "+catalog.List(d.Cluster, catalog.Identifier))
	}
	var options []string
	for _, name := range slices.Sorted(maps.Keys(t.Options)) {
		if !slices.Contains(stepOptions, name) && name != catalog.TableExpiry {
			options = append(options, name+" = "+t.Options[name])
		}
	}
	if options != nil {
		lines = append(lines, "OPTIONS ("+strings.Join(options, ", ")+")")
	}
	return strings.Join(lines, "\n") + ";"
}

// columnList prefers BigQuery's own text, which has the descriptions, defaults and constraints.
func columnList(t *catalog.Table) string {
	if t.ColumnList != "" {
		return t.ColumnList
	}
	definitions := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		definitions[i] = catalog.Identifier(c.Name) + " " + c.Type
		if c.Required && c.Base() != "ARRAY" {
			definitions[i] += " NOT NULL"
		}
	}
	return strings.Join(definitions, ",\n  ")
}

// partitionBy is the expression of a PARTITION BY clause. It is also equal for the rows of one partition.
func partitionBy(t *catalog.Table, p catalog.Partitioning) string {
	column, base := catalog.Identifier(p.Column), t.Column(p.Column).Base()
	switch {
	case p.Width != 0:
		return fmt.Sprintf("RANGE_BUCKET(%s, GENERATE_ARRAY(%d, %d, %d))", column, p.Start, p.End, p.Width)
	case p.Grain == layout.Day && base == "DATE":
		return column
	case p.Grain == layout.Day:
		return "DATE(" + column + ")"
	}
	return fmt.Sprintf("%s_TRUNC(%s, %s)", base, column, upper(p.Grain))
}

func upper(grain layout.Grain) string { return strings.ToUpper(string(grain)) }

// RequireFilter makes BigQuery reject queries that do not filter on the partition column.
func RequireFilter(name catalog.Name) string { return setOption(name, catalog.RequireFilter, "TRUE") }

// Expire makes BigQuery delete partitions older than a number of days.
func Expire(name catalog.Name, days float64) string {
	return setOption(name, catalog.PartitionExpiry, fmt.Sprint(days))
}

func setOption(name catalog.Name, option, literal string) string {
	return fmt.Sprintf("ALTER TABLE %s SET OPTIONS (%s = %s);", name.SQL(), option, literal)
}

// Index creates a search index. A table has one at most, so any that it has is dropped first.
func Index(t *catalog.Table, index catalog.Index) string {
	if t.Index == nil {
		return createIndex(t.Name, index)
	}
	drop := fmt.Sprintf("DROP SEARCH INDEX IF EXISTS %s ON %s;\n", catalog.Identifier(t.Index.Name), t.Name.SQL())
	return drop + createIndex(t.Name, index)
}

func createIndex(table catalog.Name, index catalog.Index) string {
	columns := "ALL COLUMNS"
	if index.Columns != nil {
		columns = catalog.List(index.Columns, catalog.Identifier)
	}
	return fmt.Sprintf("CREATE SEARCH INDEX %s ON %s (%s) OPTIONS (analyzer = %s);",
		catalog.Identifier(index.Name), table.SQL(), columns, catalog.Literal(index.Analyzer))
}
