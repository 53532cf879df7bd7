package record

import (
	"slices"
	"time"
)

// Ledger says what a layout has cost and saved. Both are in scanned bytes.
type Ledger struct {
	// Entries are the latest, oldest first. Their running totals include those that were dropped.
	Entries []Entry `json:"entries"`
}

// Entry is one run of apply, optimize or maintain.
type Entry struct {
	At     time.Time `json:"at"`
	Action Action    `json:"action"`
	Layout string    `json:"layout"`
	// Day counts the days of queries that the ledger has seen.
	Day            float64 `json:"day"`
	BytesRewritten int64   `json:"bytes_rewritten"`
	// What the run's log reads per query. All are zero for a run that had no log.
	Before    float64 `json:"bytes_per_query_before"`
	Predicted float64 `json:"bytes_per_query_predicted"`
	Measured  float64 `json:"bytes_per_query_measured"`
	// Saving is what the rewrite spares each query until ExpiresDay, going by the new files.
	Saving     float64 `json:"saving_per_query,omitempty"`
	ExpiresDay float64 `json:"expires_day,omitempty"`
	// TotalCost prices the rewrites so far, and TotalSaved is what they have spared the logged queries.
	TotalCost  float64 `json:"total_cost_bytes"`
	TotalSaved float64 `json:"total_saved_bytes"`
}

// Action is what a run did.
type Action string

// The actions.
const (
	Applied  Action = "applied"  // laid the table out on request
	Restored Action = "restored" // rewrote what had worn
	Switched Action = "switched" // took another layout
	Kept     Action = "kept"     // found nothing that pays
	Stopped  Action = "stopped"  // found that writes undo the order before it pays
)

// maxEntries is half a year of nights, in about 50 kB.
const maxEntries = 180

// Last is the latest entry, or the zero Entry.
func (l Ledger) Last() Entry {
	if len(l.Entries) == 0 {
		return Entry{}
	}
	return l.Entries[len(l.Entries)-1]
}

// Add is the ledger with one more entry, made after some more days and queries. A rewritten byte
// costs as much as price scanned ones, and the entry's saving is counted for horizonDays.
func (l Ledger) Add(e Entry, days, queries, price, horizonDays float64) Ledger {
	last := l.Last()
	if len(l.Entries) > 0 { // the first entry's log is from before the layout
		e.Day = last.Day + days
	}
	e.TotalCost = last.TotalCost + price*float64(e.BytesRewritten)
	e.TotalSaved = last.TotalSaved
	for _, earlier := range l.Entries {
		if earlier.ExpiresDay > last.Day && days > 0 {
			e.TotalSaved += earlier.Saving * queries * min(1, (earlier.ExpiresDay-last.Day)/days)
		}
	}
	if e.Saving != 0 {
		e.ExpiresDay = e.Day + horizonDays
	}
	entries := append(slices.Clone(l.Entries), e)
	return Ledger{entries[max(len(entries)-maxEntries, 0):]}
}
