package ddl

import (
	"fmt"
	"strings"

	"floorplan/internal/bigquery/catalog"
)

// Batch is a run of partitions that one job may write. Its fields are SQL expressions.
type Batch struct{ First, Last, HasNulls string }

// loopBatch is the variable of the loop that forEachBatch writes.
var loopBatch = Batch{"floorplan_batch.first_key", "floorplan_batch.last_key", "floorplan_batch.has_nulls"}

// batchPartitions leaves room for __NULL__ and __UNPARTITIONED__.
const batchPartitions = catalog.MaxPartitionsPerJob - 100

// From names t in a query, with the conditions given and one that passes every row but meets
// require_partition_filter.
func From(t *catalog.Table, clause string, conditions ...string) string {
	if t.RequiresFilter() {
		conditions = append(conditions, everyPartition(t))
	}
	from := strings.TrimSpace("FROM " + t.Name.SQL() + " " + clause)
	if len(conditions) == 0 {
		return from
	}
	return from + " WHERE " + strings.Join(conditions, " AND ")
}

func everyPartition(t *catalog.Table) string {
	c := t.Column(t.Today.Partition.Column)
	least := c.Base() + " '0001-01-01'"
	if c.Base() == "INT64" {
		least = "-9223372036854775808"
	}
	return fmt.Sprintf("(%[1]s IS NULL OR %[1]s >= %[2]s)", catalog.Identifier(c.Name), least)
}

// batches finds the partitions that t's rows would fill, and groups them under the limit of a job.
func batches(t *catalog.Table, p catalog.Partitioning) string {
	return fmt.Sprintf(`SELECT MIN(k) AS first_key, MAX(k) AS last_key, LOGICAL_OR(k IS NULL) AS has_nulls
  FROM (SELECT k, DIV(ROW_NUMBER() OVER (ORDER BY k) - 1, %d) AS n
    FROM (SELECT DISTINCT %s AS k %s))
  GROUP BY n`, batchPartitions, partitionBy(t, p), From(t, ""))
}

// Batches is a query that gives the three fields of each Batch, as literals.
func Batches(t *catalog.Table, p catalog.Partitioning) string {
	return "SELECT FORMAT('%T', first_key), FORMAT('%T', last_key), FORMAT('%T', has_nulls) FROM (" + batches(t, p) + ")"
}

func forEachBatch(t *catalog.Table, p catalog.Partitioning, statement string) string {
	if !p.Exists() {
		return statement
	}
	return fmt.Sprintf("FOR floorplan_batch IN (\n  %s\n) DO\n  %s\nEND FOR;", batches(t, p), statement)
}

// holds lets NULL keys ride with a batch, because on a flat table each statement is a full scan.
func (b Batch) holds(t *catalog.Table, p catalog.Partitioning) string {
	if !p.Exists() {
		return "TRUE"
	}
	return fmt.Sprintf("(%s BETWEEN %s AND %s OR (%s AND %s IS NULL))",
		partitionBy(t, p), b.First, b.Last, b.HasNulls, catalog.Identifier(p.Column))
}

// Insert copies one batch of t into a table that is partitioned by p: every row, if p is none.
func Insert(t *catalog.Table, into catalog.Name, p catalog.Partitioning, batch Batch) string {
	from := From(t, "", batch.holds(t, p))
	if p.Column != catalog.IngestionTime {
		return fmt.Sprintf("INSERT INTO %s SELECT * %s;", into.SQL(), from)
	}
	// Without its pseudocolumn, every row would count as arriving today.
	columns := []string{catalog.IngestionTime}
	for _, c := range t.Columns {
		columns = append(columns, c.Name)
	}
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT TIMESTAMP_TRUNC(%s, %s), * %s;",
		into.SQL(), catalog.List(columns, catalog.Identifier), catalog.IngestionTime, upper(p.Grain), from)
}

// Resort rewrites t's rows unchanged, so that they follow new clustering columns as later rows will.
func Resort(t *catalog.Table, cluster []string) string {
	p, column := t.Today.Partition, catalog.Identifier(cluster[0])
	conditions := loopBatch.holds(t, p)
	if t.RequiresFilter() {
		conditions += " AND " + everyPartition(t)
	}
	return forEachBatch(t, p, fmt.Sprintf("UPDATE %s SET %[2]s = %[2]s WHERE %s;", t.Name.SQL(), column, conditions))
}
