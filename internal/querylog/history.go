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
	// hints, all together, suggest the engine when the user names no dialect.
	marks, hints     []string
	text, ran, bytes []string
	catalog, schema  []string
	// rows and written are what a write changed.
	rows, written []string
}

// histories are tried in order. The last takes any table that has the text of queries.
var histories = []history{
	{
		dialect: lex.BigQuery, text: []string{"query", "configuration.query.query"}, hints: []string{"job_id"},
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
		marks: []string{"execution_status", "warehouse_name", "total_elapsed_time", "partitions_scanned"}, hints: []string{"bytes_scanned"},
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
	{ // Trino's system.runtime.queries
		dialect: lex.Trino, text: []string{"query"}, ran: []string{"created"},
		marks: []string{"resource_group_id", "last_heartbeat", "queued_time_ms"}, hints: []string{"query_id", "state", "created"},
	},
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
	var names []string
	for _, h := range histories {
		names = append(names, h.text...)
	}
	return prefer(named.Query, names)
}

// recognise finds out whose export a record is from.
func (s Source) recognise(r *Record) history {
	h := histories[len(histories)-1]
	plain := r.Has(h.text...)
	i := slices.IndexFunc(histories, func(h history) bool {
		return r.Has(h.marks...) && r.Has(h.text...) && (h.dialect != lex.DuckDB || !plain)
	})
	if i < 0 && s.Dialect == "" {
		i = slices.IndexFunc(histories, func(h history) bool {
			return h.hints != nil && r.Has(h.text...) && !slices.ContainsFunc(h.hints, func(name string) bool { return !r.Has(name) })
		})
	}
	if i >= 0 {
		h = histories[i]
	}
	h.text, h.ran, h.bytes = prefer(s.Columns.Query, h.text), prefer(s.Columns.Time, h.ran), prefer(s.Columns.Bytes, h.bytes)
	return h
}

func prefer(named string, usual []string) []string {
	if named != "" {
		return []string{named}
	}
	return usual
}

func (h history) entry(r *Record, dialect lex.Dialect) Entry {
	e := Entry{
		SQL: r.Text(h.text...), Dialect: cmp.Or(h.dialect, dialect, lex.DuckDB), Ran: r.Time(h.ran...), Bytes: r.Int(h.bytes...),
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
