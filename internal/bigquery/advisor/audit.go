package advisor

import (
	"cmp"
	"fmt"
	"slices"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/findings"
	"floorplan/internal/layout"
	"floorplan/internal/phrase"
)

// The codes that only BigQuery's audit gives.
const (
	NotPartitioned     findings.Code = "not_partitioned"
	WrongPartition     findings.Code = "partition_not_filtered"
	FilterNotRequired  findings.Code = "partition_filter_not_required"
	ExpiryMissing      findings.Code = "expiry_missing"
	ClusteringMismatch findings.Code = "clustering_mismatch"
	TooManyPartitions  findings.Code = "too_many_partitions"
	IndexMissing       findings.Code = "search_index_missing"
	IndexIncomplete    findings.Code = "search_index_incomplete"
	FreshRows          findings.Code = "fresh_rows_unclustered"
	DateSharded        findings.Code = "date_sharded"
	ExportTruncated    findings.Code = "export_truncated"
)

// Codes lists all that the audit can find, in the order of its questions.
var Codes = []findings.Code{
	NotPartitioned, WrongPartition, FilterNotRequired, ExpiryMissing, ClusteringMismatch, TooManyPartitions,
	findings.PartitionsTooFine, findings.FilterCannotPrune, IndexMissing, IndexIncomplete, FreshRows, DateSharded, ExportTruncated,
}

// audit asks its six questions of the table as it is, beside the design that it should have.
type audit struct {
	*profile
	settings
	advised catalog.Design
	found   []findings.Finding
}

func (p *profile) audit(advised catalog.Design, s settings) []findings.Finding {
	a := audit{profile: p, settings: s, advised: advised, found: []findings.Finding{}}
	a.partitioning()
	a.clustering()
	a.partitionCount()
	a.blindFilters()
	a.searchIndex()
	a.freshRows()
	findings.Rank(a.found)
	return a.found
}

// waste is what the log's queries would be spared, in all.
type waste struct{ bytes, dollars float64 }

func (a *audit) report(code findings.Code, w waste, message, cure string) {
	if w.bytes > 0 {
		message += fmt.Sprintf(" That costs about %s, or %s, a month.", phrase.Bytes(a.monthly(w.bytes)), phrase.Money(a.monthly(w.dollars)))
	}
	a.found = append(a.found, findings.Finding{Code: code, Message: message, Cure: cure, BytesPerQuery: max(0, w.bytes) / cmp.Or(a.usage.Queries, 1)})
}

func (a *audit) spared(d catalog.Design, index *catalog.Index) waste {
	today := a.modelledShares(a.Today)
	before, after := a.outcomeOf(a.Today, today, today, nil), a.outcomeOf(d, today, a.modelledShares(d), index)
	return waste{before.bytes - after.bytes, before.dollars - after.dollars}
}

// timeColumn is the one that queries filter on most, or else the first that could partition.
func (a *audit) timeColumn() string {
	if filtered := a.ranked(func(c *column) bool { return c.Grains() != nil }); filtered != nil {
		return filtered[0].Name
	}
	if i := slices.IndexFunc(a.Columns, func(c catalog.Column) bool { return c.Grains() != nil }); i >= 0 {
		return a.Columns[i].Name
	}
	return ""
}

func (a *audit) partitioning() {
	today, advised, size := a.Today.Partition, a.advised.Partition, phrase.Bytes(a.bytes)
	partitioned := catalog.Design{Partition: advised, Cluster: a.Today.Cluster}
	migrate := fmt.Sprintf("Migrate to %s.", a.advised.Spec())
	if a.expireDays > 0 && !a.expiresWithin(a.expireDays) {
		a.report(ExpiryMissing, waste{}, fmt.Sprintf("Rows are kept for longer than the %s asked for.", phrase.Plural(a.expireDays, "day")),
			"Set an expiry, which needs partitions by time.")
	}
	switch {
	case a.bytes < largeBytes:
	case !today.Exists() && advised.Exists():
		a.report(NotPartitioned, a.spared(partitioned, nil), fmt.Sprintf("The table holds %s and is not partitioned, though queries ask for ranges of %s.", size, advised.Column), migrate)
	case !today.Exists() && a.timeColumn() != "":
		a.report(NotPartitioned, waste{}, fmt.Sprintf("The table holds %s and has a time column, %s, but is not partitioned.", size, a.timeColumn()),
			"Partitions would not pay for today's queries. They will once most queries filter on the bare column.")
	case today.Column != advised.Column:
		a.report(WrongPartition, a.spared(partitioned, nil), fmt.Sprintf("The table is partitioned by %s, but queries ask for ranges of %s.", today.Column, advised.Column), migrate)
	case today.Exists() && !a.RequiresFilter():
		a.report(FilterNotRequired, waste{}, fmt.Sprintf("Nothing stops a query with no filter on %s from scanning all %s.", today.Column, size),
			"Set require_partition_filter, once the queries that it would reject are fixed.")
	}
}

func (a *audit) clustering() {
	today, advised := a.Today.Cluster, a.advised.Cluster
	if slices.Equal(today, advised) {
		return
	}
	message := "The table is not clustered"
	if len(today) > 0 {
		message = "The table is clustered by " + phrase.List(today)
	}
	a.report(ClusteringMismatch, a.spared(catalog.Design{Partition: a.Today.Partition, Cluster: advised}, nil),
		fmt.Sprintf("%s, but queries filter most on %s.", message, cmp.Or(phrase.List(advised), "nothing else")),
		fmt.Sprintf("Change the layout to %s.", a.advised.Spec()))
}

func (a *audit) partitionCount() {
	count := float64(a.PartitionCount)
	cure := fmt.Sprintf("Use wider partitions, and cluster by %s so that narrow ranges still prune.", a.Today.Partition.Column)
	if count > catalog.MaxPartitionsPerJob {
		a.report(TooManyPartitions, waste{}, fmt.Sprintf("The table has %s. One job may write %s, and at %s the table takes no more.",
			phrase.Plural(count, "partition"), phrase.Count(catalog.MaxPartitionsPerJob), phrase.Count(catalog.MaxPartitions)), cure)
	}
	if a.bytes > 0 && a.tooFine(count) {
		a.report(findings.PartitionsTooFine, waste{}, fmt.Sprintf("The table's %s hold only %s each, which slows planning and leaves clustering little to do.",
			phrase.Plural(count, "partition"), phrase.Bytes(a.bytes/count)), cure)
	}
}

func (a *audit) searchIndex() {
	if columns := a.unindexed(); columns != nil {
		index := a.indexFor(columns)
		a.report(IndexMissing, a.spared(a.Today, index), fmt.Sprintf("Queries look rows up by %s with no date, and no search index covers that.", phrase.List(columns)),
			fmt.Sprintf("Create a search index with %s.", index.Analyzer))
	}
	switch index := a.Index; {
	case index == nil:
	case a.bytes > 0 && a.bytes < catalog.MinIndexedBytes:
		a.report(IndexIncomplete, waste{}, fmt.Sprintf("Search index %s stays empty while the table is under 10 GB.", index.Name), "Drop it, unless the table is growing.")
	case index.Disabled:
		a.report(IndexIncomplete, waste{}, fmt.Sprintf("Search index %s is disabled.", index.Name), "See disable_reason in the SEARCH_INDEXES view.")
	case index.Coverage < 100:
		a.report(IndexIncomplete, waste{}, fmt.Sprintf("Search index %s covers only %d%% of the table, and lookups scan the rest.", index.Name, index.Coverage),
			"If coverage does not rise, give index upkeep a reservation of its own.")
	}
}

// freshRows looks for dashboards: scans that want only the last hour or two before they ran.
func (a *audit) freshRows() {
	const dashboards = 0.1
	for _, c := range a.ranked(func(c *column) bool { return slices.Contains(c.Grains(), layout.Hour) }) {
		share := a.freshShare(c)
		if share < dashboards || a.Today.Partition == (catalog.Partitioning{Column: c.Name, Grain: layout.Hour}) {
			continue
		}
		a.report(FreshRows, waste{}, fmt.Sprintf("%s of the scans want only the newest minutes of %s. Fresh rows are not clustered yet, so clustering does not help them.",
			phrase.Percent(share), c.Name), fmt.Sprintf("Hourly partitions serve them better, but a table holds only %d days of those: keep the recent rows in a table of their own.", catalog.MaxPartitions/24))
	}
}
