// Package workload says how a query log uses each table.
package workload

import (
	"time"

	"floorplan/internal/predicate"
	"floorplan/internal/sql/filter"
)

// Usage is what a log does to one table, in terms of that table's schema.
type Usage struct {
	// Scans are in the order in which they ran. A long log is thinned evenly, within each shape,
	// and the weights make up for it.
	Scans  []Scan
	Writes []Write
	// Queries counts the statements that read the table, however often each scans it.
	Queries float64
	// First and Last span the whole log. They are zero when it has no times.
	First, Last time.Time
	// Unknown lists columns that the table's queries name and that it lacks.
	Unknown []string
}

// Scan is one read of the table by one statement.
type Scan struct {
	Shape *Shape
	// Query numbers the statement within the log. The scans of a self-join share it.
	Query  int
	Filter predicate.Filter
	// Columns are the leaves that the scan reads, filter columns included.
	Columns []int
	// Weight is the number of logged statements that this one stands for.
	Weight float64
	// Ran is zero when the log has no times.
	Ran time.Time
	// Changes marks the scan by which an UPDATE, DELETE or MERGE finds the rows that it changes.
	Changes bool
	Joins   []Join
	// Blind lists the conditions on this table that are missing from Filter because they cannot prune.
	Blind []Blind
	// Unread lists the conditions that are missing from Filter because floorplan cannot work out their constants.
	Unread []Unread
	// Unbound lists the conditions that compare a column with a parameter of unknown value.
	Unbound []Parameter
	// Draws, when not zero, is the number of copies with assumed values that share this scan's weight.
	Draws int
}

// Statements is the number of logged statements that the scan stands for, with its copies.
func (s Scan) Statements() float64 { return s.Weight * float64(max(s.Draws, 1)) }

// Shape is what statements that differ only in their constants have in common.
type Shape struct {
	// Text is the SQL with every constant masked and no comments, fit to show.
	Text string
	// Example is one real statement of the shape, constants and all, if it only reads. It is for
	// running, and never for showing.
	Example string `json:"-"`
}

// Join is an equality between a column of the scanned table and a column of another.
type Join struct {
	Column int
	// Table and Key name the other side as the log does. Its scan has the same Scan.Query.
	Table, Key string
	// Reduces says that the statement needs only those of our rows that find a partner, so that
	// an engine may carry the other side's keys into our scan.
	Reduces bool
}

// Blind is a condition that hides a column from statistics.
type Blind = filter.Blind

// Unread is a condition by which an engine may prune, and floorplan cannot.
type Unread = filter.Unread

// Parameter is a top-level condition whose constants the log lacks.
type Parameter = filter.Parameter

// WriteKind is the statement that changed a table.
type WriteKind string

// The kinds of write.
const (
	Insert WriteKind = "insert"
	Update WriteKind = "update"
	Delete WriteKind = "delete"
	Merge  WriteKind = "merge"
)

// Write is one change to the table. What it read to find its rows is among the scans.
type Write struct {
	Kind   WriteKind
	Weight float64
	Ran    time.Time
	// Rows and Bytes are what it changed, from a VALUES list or the history; 0 when unknown.
	Rows, Bytes int64
	// Filter selects the rows of an UPDATE or a DELETE.
	Filter predicate.Filter
}
