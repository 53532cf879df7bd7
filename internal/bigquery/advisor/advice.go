// Package advisor decides how each BigQuery table should be partitioned, clustered and indexed,
// audits how it is now, and ranks the tables by the money to be saved.
package advisor

import (
	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/ddl"
	"floorplan/internal/findings"
	"floorplan/internal/rules"
)

// Change is what it takes to get from today's design to the advised one.
type Change string

// The changes.
const (
	Unchanged Change = "none"
	InPlace   Change = "in_place"
	Migrate   Change = "migrate"
)

// Basis is what made the decision.
type Basis string

// The bases.
const (
	ByRules  Basis = "rules"
	ByReplay Basis = "replay"
)

// Advice is for one table. Savings are predictions.
type Advice struct {
	Name string `json:"name"`
	// Layout is "none" when today's is to stay.
	Layout      string   `json:"layout"`
	LayoutToday string   `json:"layout_today"`
	Indexes     []string `json:"indexes"`
	Change      Change   `json:"change"`
	Basis       Basis    `json:"basis"`
	// Rule is the row of the decision table that fits the log.
	Rule Rule `json:"rule"`
	// Reasons walk through the decision with the table's figures.
	Reasons []rules.Step `json:"reasons"`
	// Assumed lists what the exports did not say, and what was taken instead.
	Assumed []string `json:"assumed,omitempty"`

	TableBytes float64 `json:"table_bytes"`
	// SizeGuessed says that nothing in the exports hints at TableBytes, so that only ratios hold.
	SizeGuessed bool    `json:"size_guessed,omitempty"`
	Queries     float64 `json:"queries"`
	// BeforeMeasured says that BytesPerQueryBefore is what the jobs were billed.
	BeforeMeasured       bool    `json:"before_measured"`
	BytesPerQueryBefore  float64 `json:"bytes_per_query_before"`
	BytesPerQueryAfter   float64 `json:"bytes_per_query_after"`
	DollarsPerMonth      float64 `json:"dollars_per_month"`
	SavedDollarsPerMonth float64 `json:"saved_dollars_per_month"`
	OneTimeDollars       float64 `json:"one_time_dollars"`
	PaybackDays          float64 `json:"payback_days,omitempty"`

	Findings []findings.Finding `json:"findings"`
	// DDL creates a new, empty table with the layout. Steps change the table that exists.
	DDL      string        `json:"ddl,omitempty"`
	Steps    []Step        `json:"steps,omitempty"`
	Settings []ddl.Setting `json:"settings,omitempty"`

	// Design is how the table will be: today's, if that is to stay.
	Design catalog.Design `json:"-"`
}

// Step is something for the user to run. floorplan runs none.
type Step struct {
	// File names the step, and its ending tells the language.
	File    string `json:"file"`
	Purpose string `json:"purpose"`
	Text    string `json:"text"`
	// Rejects lists the logged shapes that would fail after the step, among the jobs of Projects.
	Rejects  []Rejected `json:"rejects,omitempty"`
	Projects []string   `json:"projects_seen,omitempty"`
}

// Rejected is a query shape with no filter on the partition column.
type Rejected struct {
	Shape   string  `json:"shape"`
	Queries float64 `json:"queries"`
}

// The files of the steps, in the order in which to take them.
const (
	MigrateFile       = "migrate.sh"
	ReclusterFile     = "recluster.sh"
	ResortFile        = "resort.sql"
	IndexFile         = "search_index.sql"
	RequireFilterFile = "require_filter.sql"
	ExpiryFile        = "expiry.sql"
)
