package advise

import (
	"math"

	"floorplan/internal/prune"
	"floorplan/internal/rent"
	"floorplan/internal/rules"
	"floorplan/internal/search"
	"floorplan/internal/table"
	"floorplan/internal/workload"
)

// weighRent sets the order's saving against its upkeep. When rent wins the advice is none, unless
// the layout is the user's own.
func (a *Advice) weighRent(options Options) {
	if a.Reason != "" || a.Today.Rows == 0 {
		return
	}
	files := a.filesAfter()
	terms := options.Costs.Terms(a.TableBytesAfter, a.TableBytesAfter/files)
	terms.SavedBytesPerQuery = a.BytesBefore - a.BytesAfter
	account := rent.Evidence{
		Usage: a.Usage, LogDays: options.LogDays, History: a.History, Files: a.Snapshot.Files,
		RowBytes: float64(a.Today.Bytes) / float64(a.Today.Rows),
		Reach: func(w workload.Write) (rows, places float64) {
			kept := float64(len(prune.Kept(nil, w.Filter, a.Units))) / float64(len(a.Units))
			return a.Sample.Selectivity(w.Filter) * float64(a.Today.Rows), math.Ceil(kept * files)
		},
	}.Fill(terms).Account()
	if a.Rent = &account; account.RentWins() && options.Layout == nil {
		a.LeaveAlone(rules.RentWins)
	}
}

// filesAfter predicts the number of files. None spans two partitions, periods or buckets.
func (a *Advice) filesAfter() float64 {
	var partitions float64
	for range table.Partitions(a.Snapshot.Files) {
		partitions++
	}
	fences := max(1, partitions) * float64(max(1, a.Layout.Buckets))
	if a.Layout.Partition != nil {
		fences = max(fences, search.Periods(a.Sample, *a.Layout.Partition))
	}
	return max(fences, math.Ceil(float64(a.Today.Rows)/float64(a.Sizes.FileRows)))
}
