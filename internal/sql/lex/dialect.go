// Package lex turns SQL text into tokens, statements and shapes, without parsing it.
package lex

import (
	"fmt"
	"strings"
)

// Dialect is an engine's SQL.
type Dialect string

// The dialects.
const (
	DuckDB    Dialect = "duckdb"
	Postgres  Dialect = "postgres"
	BigQuery  Dialect = "bigquery"
	Spark     Dialect = "spark"
	Trino     Dialect = "trino"
	Snowflake Dialect = "snowflake"
)

// ParseDialect reads a dialect's name. The empty name stays empty: a log may imply its own.
func ParseDialect(name string) (Dialect, error) {
	switch d := Dialect(strings.ToLower(name)); d {
	case "", DuckDB, Postgres, BigQuery, Spark, Trino, Snowflake:
		return d, nil
	}
	return "", fmt.Errorf("unknown dialect %q: choose duckdb, postgres, bigquery, spark, trino or snowflake", name)
}

// Backslashes reports whether a backslash escapes within a plain string, and in a LIKE pattern.
func (d Dialect) Backslashes() bool { return d == BigQuery || d == Spark || d == Snowflake }

func (d Dialect) doubleQuotesStrings() bool { return d == BigQuery || d == Spark }
func (d Dialect) dollarQuotes() bool        { return d == DuckDB || d == Postgres || d == Snowflake }
func (d Dialect) nestsComments() bool       { return d == DuckDB || d == Postgres || d == Spark }

// Fold spells one part of a table's name as the engine stores it.
func (d Dialect) Fold(name string, quoted bool) string {
	switch {
	case d == BigQuery, quoted && (d == Postgres || d == Snowflake):
		return name
	case d == Snowflake:
		return strings.ToUpper(name)
	default:
		return strings.ToLower(name)
	}
}

// NamesFiles reports whether a qualifier makes the name after it a path, as in delta.`/lake/t`.
func (d Dialect) NamesFiles(qualifier string) bool {
	return d == Spark && (strings.EqualFold(qualifier, "delta") || strings.EqualFold(qualifier, "parquet"))
}
