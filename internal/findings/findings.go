// Package findings names what makes a table cost more than it should, apart from its order.
package findings

import (
	"cmp"
	"slices"
)

// Code names a kind of finding. Scripts rely on it, so it never changes.
type Code string

// The codes for tables of Parquet files.
const (
	FilterCannotPrune   Code = "filter_cannot_prune"
	FilterNotRead       Code = "filter_not_read"
	SmallFiles          Code = "small_files"
	PartitionsTooFine   Code = "partitions_too_fine"
	MissingStatistics   Code = "missing_statistics"
	TruncatedStatistics Code = "truncated_statistics"
	BetterEncoding      Code = "better_encoding"
)

// Finding is one fault, with its cost and its cure. It holds no constant from the log or the table.
type Finding struct {
	Code Code `json:"code"`
	// Message says what is wrong and what that costs, and Cure what to do, each in whole sentences.
	Message string `json:"message"`
	Cure    string `json:"cure"`
	// BytesPerQuery is the predicted cost, averaged over all of the table's queries. Zero if it has none in bytes.
	BytesPerQuery float64 `json:"cost_bytes_per_query"`
}

// Rank puts the costliest first.
func Rank(found []Finding) {
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(b.BytesPerQuery, a.BytesPerQuery) })
}
