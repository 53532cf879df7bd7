package advise

import (
	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/plan"
	"floorplan/internal/rules"
	"floorplan/internal/sample"
	"floorplan/internal/search"
	"floorplan/internal/table"
	"floorplan/internal/workload"
)

// Advice is the answer for one table. It holds no value from the table or the log, but in Work.
type Advice struct {
	Name   string      `json:"name"`
	Layout layout.Spec `json:"layout"`
	// Reason says why the layout is none, unless the user asked for that.
	Reason rules.Reason `json:"reason,omitempty"`
	// Queries counts the statements that read the table.
	Queries float64 `json:"table_queries"`
	// BytesBefore is measured on today's files, and BytesAfter is predicted.
	BytesBefore float64 `json:"bytes_per_query_before"`
	BytesAfter  float64 `json:"bytes_per_query_after"`
	// Today is the table's size, and TableBytesAfter what it is predicted to store.
	Today           measure.Size `json:"today"`
	TableBytesAfter float64      `json:"table_bytes_after"`
	// Selectivity is the share of rows that a query wants, queries weighed by the bytes they scan.
	Selectivity float64      `json:"selectivity"`
	Sizes       layout.Sizes `json:"sizes"`
	// Gain is that of Layout.
	Gain Gain `json:"gain"`
	// Effort is there when the advice calls for a rewrite.
	Effort *Effort `json:"rewrite,omitempty"`
	// Native is there for an Iceberg or Delta table that its own engine can improve.
	Native *Native `json:"native,omitempty"`
	// Ranking is best first, and Shapes costliest first.
	Ranking []Ranked `json:"ranking"`
	Shapes  []Shape  `json:"shapes"`
	// SampledRows and HeldOutScans say how much the prediction rests on.
	SampledRows  int `json:"sampled_rows"`
	HeldOutScans int `json:"held_out_scans"`
	// Assumed counts the statements whose parameters were drawn from the table, and Carried those
	// that a filter on a joined table was carried to.
	Assumed float64 `json:"queries_with_assumed_values,omitempty"`
	Carried float64 `json:"queries_with_carried_filters,omitempty"`

	Explanation
	Work `json:"-"`
}

// Gain is how many times fewer bytes than today the held-out queries read, by the order of rows
// alone. Low and High are its 90% interval, over the queries that might have been logged instead.
type Gain struct {
	Times float64 `json:"times"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Ranked is one layout that was tried.
type Ranked struct {
	Layout layout.Spec `json:"layout"`
	// BytesPerQuery is today's figure over the gain.
	BytesPerQuery float64 `json:"bytes_per_query"`
	Gain          Gain    `json:"gain"`
	Chosen        bool    `json:"chosen,omitempty"`
}

// Shape is what becomes of the queries that differ only in their constants.
type Shape struct {
	Text        string  `json:"text"`
	Queries     float64 `json:"queries"`
	BytesBefore float64 `json:"bytes_per_query_before"`
	BytesAfter  float64 `json:"bytes_per_query_after"`
	// Worse marks a shape that will read clearly more.
	Worse bool `json:"worse,omitempty"`
}

// Work is what the advice was worked out from, and the plan that carries it out.
type Work struct {
	Input
	Plan    plan.Table
	Footers *measure.Table
	Sample  *sample.Sample
	Search  *search.Result
	// Scans stand for the log: thinned, with parameters assumed and joined tables' filters carried over.
	Scans []workload.Scan
	// RowBytes is what a row of each column stores today, by schema index.
	RowBytes []float64
	// Units are the row groups that the layout is predicted to make.
	Units []table.Unit
	// join is the one that bucketing is weighed for, if any.
	join *pairing
}
