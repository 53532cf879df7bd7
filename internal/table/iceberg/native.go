package iceberg

import (
	"fmt"
	"strings"

	icetable "github.com/apache/iceberg-go/table"

	"floorplan/internal/layout"
	"floorplan/internal/sparksql"
	"floorplan/internal/table"
)

// native describes Spark's rewrite_data_files procedure.
func (t *Table) native(snapshot *table.Snapshot) *table.Native {
	n := &table.Native{Kinds: []layout.Kind{layout.Sort, layout.ZOrder}}
	if t.catalog != nil {
		n.Name = t.name
	}
	n.Statement = func(spec layout.Spec, groupBytes int64) table.Statement {
		order, note := table.KeyList(spec.Columns, " ASC NULLS LAST"), "Run it with the table's catalog as the current one."
		if spec.Kind == layout.ZOrder {
			order = "zorder(" + table.KeyList(spec.Columns, "") + ")"
			note += " Iceberg interleaves values' bytes and not their ranks, so keys of unlike ranges will prune less than predicted."
		}
		return table.Statement{Note: note, SQL: strings.Join([]string{
			snapshot.SetProperty(icetable.ParquetRowGroupSizeBytesKey, fmt.Sprint(groupBytes)),
			fmt.Sprintf("CALL system.rewrite_data_files(table => %s, strategy => 'sort',", sparksql.Text(snapshot.SQLName())),
			fmt.Sprintf("  sort_order => %s, options => map('rewrite-all', 'true'));", sparksql.Text(order)),
		}, "\n")}
	}
	return n
}
