package table

import (
	"fmt"
	"strings"

	"floorplan/internal/layout"
	"floorplan/internal/schema"
	"floorplan/internal/sparksql"
)

// Native describes what the format's own engine, Spark, can do to a table without floorplan.
type Native struct {
	// Name is the table's, in parts. It is nil where only the log or the user knows it.
	Name []string
	// Kinds are its layouts on several keys. It can always order by one.
	Kinds     []layout.Kind
	AllowsKey func(schema.Column) bool
	// WholeFiles says that it divides rows among files, and leaves each file in no order.
	WholeFiles bool
	// Statement orders the table into units of some size: row groups, or files if WholeFiles.
	Statement func(spec layout.Spec, unitBytes int64) Statement
}

// Statement is Spark SQL, and what to know before running it.
type Statement struct {
	SQL  string `json:"sql"`
	Note string `json:"note,omitempty"`
}

// SQLName is what Spark calls the table, or a word to be replaced if it cannot be written safely.
func (s *Snapshot) SQLName() string {
	name := s.Native.Name
	if name == nil {
		name = strings.Split(s.Name, ".")
	}
	if !sparksql.Nameable(name...) {
		return "THE_TABLE"
	}
	return sparksql.Backticks(name...)
}

// SetProperty writes the statement that sets a table property.
func (s *Snapshot) SetProperty(property, setting string) string {
	return fmt.Sprintf("ALTER TABLE %s SET TBLPROPERTIES (%s = %s);", s.SQLName(), sparksql.Text(property), sparksql.Text(setting))
}

// Cure is the statement after which the format keeps a column's bounds, or longer ones, if there is any.
func (s *Snapshot) Cure(column int) string {
	if kept := s.Statistics[column]; kept.Property != "" {
		return s.SetProperty(kept.Property, kept.Setting)
	}
	return ""
}

// KeyList writes a layout's columns for a statement, each with a suffix.
func KeyList(columns []schema.Path, suffix string) string {
	keys := make([]string, len(columns))
	for i, column := range columns {
		keys[i] = sparksql.Backticks(column...) + suffix
	}
	return strings.Join(keys, ", ")
}
