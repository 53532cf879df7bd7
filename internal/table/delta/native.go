package delta

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"floorplan/internal/layout"
	"floorplan/internal/schema"
	"floorplan/internal/sparksql"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

const (
	clustering      = "clustering"
	statsColumnsKey = "delta.dataSkippingStatsColumns"
	prefixLengthKey = "delta.dataSkippingStringPrefixLength"
)

// native describes OPTIMIZE. Liquid clustering is a Hilbert curve, and rules out both ZORDER and partitions.
func (v *view) native() *table.Native {
	n := &table.Native{WholeFiles: true, Statement: v.optimize}
	n.AllowsKey = func(c schema.Column) bool { return skippable(c) && sparksql.Nameable(c.Path...) }
	if len(v.partitions) == 0 {
		n.Kinds = append(n.Kinds, layout.Hilbert)
	}
	if !v.protocol.has(clustering) {
		n.Kinds = append(n.Kinds, layout.ZOrder)
	}
	// A table that a catalog manages may not be named by its path.
	if !v.protocol.has("catalogManaged") && !v.protocol.has("catalogOwned-preview") && !strings.Contains(v.Location, "/__unitystorage/") {
		n.Name = []string{"delta", v.Location}
	}
	return n
}

func (v *view) optimize(spec layout.Spec, fileBytes int64) table.Statement {
	var lines []string
	var unrecorded []schema.Path
	for _, key := range spec.Columns {
		if v.Statistics[v.Schema.Under(key)[0]].Omitted {
			unrecorded = append(unrecorded, key)
		}
	}
	if unrecorded != nil { // Spark refuses keys without statistics
		lines = append(lines, v.SetProperty(statsColumnsKey, table.KeyList(append(recorded(v.Statistics, v.Schema), unrecorded...), "")))
	}
	lines = append(lines, fmt.Sprintf("SET spark.databricks.delta.optimize.maxFileSize = %d;", fileBytes))
	keys, note := table.KeyList(spec.Columns, ""), "On Databricks, the table property delta.targetFileSize sets the size of files."
	if spec.Kind != layout.Hilbert && !v.protocol.has(clustering) {
		lines = append(lines, fmt.Sprintf("OPTIMIZE %s ZORDER BY (%s);", v.SQLName(), keys))
	} else {
		lines = append(lines, fmt.Sprintf("ALTER TABLE %s CLUSTER BY (%s);", v.SQLName(), keys), fmt.Sprintf("OPTIMIZE %s FULL;", v.SQLName()))
		if !v.protocol.has(clustering) {
			note += " CLUSTER BY raises the table's protocol: writers that lack liquid clustering, floorplan among them, can then no longer write it."
		}
	}
	return table.Statement{SQL: strings.Join(lines, "\n"), Note: note}
}

// skippable reports whether Spark can keep bounds for a column.
func skippable(c schema.Column) bool {
	return c.Orderable() && !c.Partition && c.Type.Kind != value.Bool && c.Type.Kind != value.Binary
}

// recorded lists the columns that have bounds in the log, which a new list must go on naming.
func recorded(kept []table.Statistics, columns schema.Schema) []schema.Path {
	var paths []schema.Path
	for i, column := range columns {
		if !kept[i].Omitted && skippable(column) {
			paths = append(paths, column.Path)
		}
	}
	return paths
}

// nameCures gives each column the property that has its bounds kept, or longer.
func nameCures(kept []table.Statistics, columns schema.Schema) {
	const longer = 4
	others := slices.Clip(recorded(kept, columns))
	for i, column := range columns {
		if kept[i].Omitted && skippable(column) {
			kept[i].Property, kept[i].Setting = statsColumnsKey, table.KeyList(append(others, column.Path), "")
		} else if column.Type.Kind == value.String && !column.Partition {
			kept[i].Property, kept[i].Setting = prefixLengthKey, strconv.Itoa(longer*kept[i].Characters)
		}
	}
}
