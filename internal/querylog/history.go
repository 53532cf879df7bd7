package querylog

import (
	"cmp"
	"slices"
	"strings"

	"floorplan/internal/sql/lex"
)

// history describes one engine's export. Each field lists the names that a column may have.
type history struct {
	dialect lex.Dialect
	// marks are columns that no other engine's export has beside text.
	marks, text, ran, bytes []string
	catalog, schema         []string
	// rows and written are what a write changed.
	rows, written []string
}

// histories are tried in order. The last takes any table that has the text of queries.
var histories = []history{
	{
		dialect: lex.BigQuery, text: []string{"query", "configuration.query.query"},
		marks:   []string{"total_bytes_processed", "total_bytes_billed", "total_slot_ms", "parent_job_id", "job_type", "jobReference"},
		ran:     []string{"creation_time", "start_time", "statistics.creationTime"},
		bytes:   []string{"total_bytes_processed", "total_bytes_billed", "statistics.totalBytesProcessed"},
		catalog: []string{"project_id", "jobReference.projectId"},
		rows:    []string{"dml_statistics.updated_row_count", "dml_statistics.deleted_row_count", "dml_statistics.inserted_row_count"},
	},
	{
		dialect: lex.Spark, text: []string{"statement_text"}, marks: []string{"statement_text"}, ran: []string{"start_time"},
		bytes: []string{"read_bytes"}, rows: []string{"written_rows"}, written: []string{"written_bytes"},
	},
	{
		dialect: lex.Snowflake, text: []string{"query_text"}, ran: []string{"start_time"}, bytes: []string{"bytes_scanned"},
		marks:   []string{"execution_status", "bytes_scanned", "warehouse_name", "total_elapsed_time", "query_type", "partitions_scanned"},
		catalog: []string{"database_name"}, schema: []string{"schema_name"},
		rows: []string{"rows_updated", "rows_deleted", "rows_inserted"}, written: []string{"bytes_written"},
	},
	{ // Trino's event listener
		dialect: lex.Trino, text: []string{"metadata.query"}, marks: []string{"metadata.query"}, ran: []string{"createTime"},
		bytes: []string{"statistics.physicalInputBytes"}, catalog: []string{"context.catalog"}, schema: []string{"context.schema"},
		rows: []string{"statistics.writtenRows"}, written: []string{"statistics.writtenBytes"},
	},
	{ // Athena
		dialect: lex.Trino, text: []string{"Query"}, marks: []string{"QueryExecutionId"}, ran: []string{"Status.SubmissionDateTime", "SubmissionDateTime"},
		bytes: []string{"Statistics.DataScannedInBytes", "DataScannedInBytes"}, schema: []string{"QueryExecutionContext.Database", "Database"},
	},
	{dialect: lex.Trino, text: []string{"query"}, marks: []string{"resource_group_id", "last_heartbeat", "queued_time_ms"}, ran: []string{"created"}},
	{dialect: lex.DuckDB, text: []string{"message"}, marks: []string{"log_level", "type", "query_id"}, ran: []string{"timestamp"}},
	{dialect: lex.Postgres, text: []string{"query"}, marks: []string{"shared_blks_hit", "total_exec_time", "mean_exec_time"}},
	{
		text:  []string{"query", "query_text", "sql", "sql_text", "statement"},
		ran:   []string{"start_time", "creation_time", "created", "created_at", "timestamp", "time", "ts", "executed_at", "event_time"},
		bytes: []string{"bytes_scanned", "scanned_bytes", "bytes_read", "read_bytes", "bytes"},
	},
}

// textColumns are all the names under which a history may hold its queries.
func textColumns(named Columns) []string {
	if named.Query != "" {
		return []string{named.Query}
	}
	var names []string
	for _, h := range histories {
		names = append(names, h.text...)
	}
	return names
}

// recognise finds out whose export a record is from.
func recognise(r *Record, named Columns) history {
	i := slices.IndexFunc(histories, func(h history) bool { return r.Has(h.marks...) && r.Has(h.text...) })
	h := histories[len(histories)-1]
	if i >= 0 {
		h = histories[i]
	} else if r.Has("query_id") && r.Has("state") && r.Has("created") { // Trino's system table, in part
		h.dialect = lex.Trino
	}
	for name, column := range map[*[]string]string{&h.text: named.Query, &h.ran: named.Time, &h.bytes: named.Bytes} {
		if column != "" {
			*name = []string{column}
		}
	}
	return h
}

func (h history) entry(r *Record, dialect lex.Dialect) Entry {
	e := Entry{
		SQL: r.Text(h.text...), Dialect: cmp.Or(h.dialect, dialect), Ran: r.Time(h.ran...), Bytes: r.Int(h.bytes...),
		WrittenBytes: r.Int(h.written...), Runs: r.Int("calls"), Arguments: r.Texts("ExecutionParameters"),
		InScript: r.Text("parent_job_id") != "", Continues: h.dialect == lex.DuckDB, Record: r,
	}
	for i, names := range [][]string{h.catalog, h.schema} {
		e.Namespace[i] = e.Dialect.Fold(r.Text(names...), true)
	}
	for _, name := range h.rows {
		e.WrittenRows += r.Int(name)
	}
	e.LeftOut = h.leftOut(r, e)
	return e
}

// leftOut says why a record does not count.
func (h history) leftOut(r *Record, e Entry) Omission {
	state := fold(r.Text("execution_status", "state", "status.state", "metadata.queryState", "status"))
	kind := fold(r.Text("statement_type", "query_type"))
	failure := r.Text("error_result.reason", "error_result", "status.errorResult", "error_code", "failureInfo.errorCode.name")
	switch {
	case failure != "" && failure != "{}" && failure != "0", hasPrefix(state, "fail", "cancel", "incident", "error", "abort"):
		return Failed
	case hasPrefix(state, "running", "pending", "queued", "blocked", "planning"):
		return Unfinished
	case kind == "script", kind == "multistatement":
		return ScriptParent
	case r.Bool("cache_hit", "from_result_cache", "statistics.query.cacheHit", "Statistics.ResultReuseInformation.ReusedPreviousResult"),
		// Snowflake answers from its result cache without a warehouse.
		h.dialect == lex.Snowflake && kind == "select" && r.Text("bytes_scanned") == "0" && r.Has("warehouse_size") && r.Text("warehouse_size") == "":
		return CacheHit
	case e.SQL == "", h.dialect == lex.DuckDB && !strings.EqualFold(cmp.Or(r.Text("type"), "QueryLog"), "QueryLog"):
		return NoText
	}
	return ""
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
