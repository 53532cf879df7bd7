// Package export makes the folder of INFORMATION_SCHEMA exports that the advisor reads.
package export

import (
	"fmt"
	"slices"
	"strings"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/client"
	"floorplan/internal/bigquery/ddl"
)

// tablesPerQuery is the most that one query of the PARTITIONS view may cover.
const tablesPerQuery = 1000

// Scope says what to export.
type Scope struct {
	// Project holds the tables. ReaderProjects are others whose jobs read them.
	Project        string
	ReaderProjects []string
	Location       string
	// Datasets narrows the tables. Empty means all.
	Datasets []string
	Days     int
}

// source is the query behind one file. Part tells apart the files of one view.
type source struct {
	view      catalog.View
	part, sql string
}

func (s source) file(extension string) string {
	if s.part == "" {
		return string(s.view) + extension
	}
	return string(s.view) + "-" + strings.NewReplacer(":", "_", "/", "_", `\`, "_").Replace(s.part) + extension
}

const tableKey = "table_catalog, table_schema, table_name"

// regional lists the views that cover a whole region. They leave out user_email, which nothing needs.
func (s Scope) regional() []source {
	from := func(project string, view catalog.View) string {
		return "\nFROM " + viewName(project, "region-"+strings.ToLower(s.Location), view)
	}
	datasets := "\nWHERE NOT STARTS_WITH(table_schema, '_')"
	if len(s.Datasets) > 0 {
		datasets = "\nWHERE table_schema IN " + literals(s.Datasets)
	}
	tables := func(view catalog.View, columns string) source {
		return source{view: view, sql: "SELECT " + tableKey + ", " + columns + from(s.Project, view) + datasets}
	}
	sources := []source{
		tables(catalog.Tables, "table_type, creation_time, ddl"),
		tables(catalog.Columns, "column_name, ordinal_position, data_type, is_nullable, is_hidden,\n"+
			"  is_partitioning_column, clustering_ordinal_position, collation_name"),
		tables(catalog.TableOptions, "option_name, option_type, option_value"),
		tables(catalog.TableStorage, "deleted, total_rows, total_partitions, total_logical_bytes"),
	}
	for _, project := range slices.Compact(slices.Sorted(slices.Values(append([]string{s.Project}, s.ReaderProjects...)))) {
		sources = append(sources, source{catalog.Jobs, project, fmt.Sprintf(
			`SELECT creation_time, project_id, job_id, parent_job_id, job_type, statement_type, query, referenced_tables,
  total_bytes_processed, total_bytes_billed, total_slot_ms, reservation_id%s
WHERE creation_time >= TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL %d DAY)
  AND job_type = 'QUERY' AND state = 'DONE' AND error_result IS NULL
  AND statement_type != 'SCRIPT' AND cache_hit IS NOT TRUE
  AND NOT EXISTS (SELECT 1 FROM UNNEST(labels) AS label WHERE label.key = '%s')`,
			from(project, catalog.Jobs), s.Days, client.Label)})
	}
	return sources
}

// ofDataset lists the views that exist for each dataset alone. Without tables it covers them all.
func (s Scope) ofDataset(dataset string, tables []string) []source {
	sources := []source{{catalog.SearchIndexes, dataset,
		"SELECT index_catalog, index_schema, table_name, index_name, index_status, analyzer, coverage_percentage, ddl\nFROM " +
			viewName(s.Project, dataset, catalog.SearchIndexes)}}
	partitions := "SELECT " + tableKey + ", partition_id, total_rows, total_logical_bytes\nFROM " + viewName(s.Project, dataset, catalog.Partitions)
	if tables == nil {
		return append(sources, source{catalog.Partitions, dataset, partitions})
	}
	for some := range slices.Chunk(tables, tablesPerQuery) {
		part := fmt.Sprintf("%s-%d", dataset, len(sources))
		sources = append(sources, source{catalog.Partitions, part, partitions + "\nWHERE table_name IN " + literals(some)})
	}
	return sources
}

func viewName(project, within string, view catalog.View) string {
	return catalog.Identifier(project) + "." + catalog.Identifier(within) + ".INFORMATION_SCHEMA." + strings.ToUpper(string(view))
}

func literals(texts []string) string { return "(" + catalog.List(texts, catalog.Literal) + ")" }

// Statement is a query for someone else to run, and the file to save its result in.
type Statement struct {
	File string `json:"file"`
	SQL  string `json:"sql"`
}

// Script is an export that has not been run.
type Script struct {
	Statements []Statement `json:"statements"`
	// Shell runs them with bq, and saves their results in the current folder.
	Shell string `json:"script"`
}

func (s Scope) statements() []Statement {
	sources := s.regional()
	for _, dataset := range s.Datasets {
		sources = append(sources, s.ofDataset(dataset, nil)...)
	}
	statements := make([]Statement, len(sources))
	for i, source := range sources {
		statements[i] = Statement{source.file(".json"), source.sql}
	}
	return statements
}

// Script caps each query at maxBytes. It has partitions and search indexes only for named Datasets.
func (s Scope) Script(maxBytes int64) Script {
	statements := s.statements()
	var script strings.Builder
	fmt.Fprintf(&script, `#!/bin/sh
# Saves what "floorplan bigquery advise" reads in the current folder. The queries are billed.
# Each can also be pasted into the console, and its result saved as JSON under the same name.
umask 077
save() {
  bq --quiet --project_id=%s --location=%s --format=json query --nouse_legacy_sql \
    --max_rows=100000000 --maximum_bytes_billed=%d --label=%s:true >"$1" || { cat "$1" >&2; rm "$1"; }
}
`, ddl.ShellWord(s.Project), ddl.ShellWord(s.Location), maxBytes, client.Label)
	for _, statement := range statements {
		fmt.Fprintf(&script, "\nsave %s %s\n", ddl.ShellWord(statement.File), ddl.HereDocument(statement.SQL))
	}
	if len(s.Datasets) == 0 {
		script.WriteString("\n# Name datasets with --dataset to export their partitions and search indexes too.\n")
	}
	return Script{statements, script.String()}
}
