package advisor

import (
	"fmt"
	"math"
	"slices"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/layout"
	"floorplan/internal/phrase"
	"floorplan/internal/rules"
)

// Rule is a row of the decision table.
type Rule string

// The rows.
const (
	TimeRange      Rule = "time_range"
	TimeAndID      Rule = "time_range_and_id"
	IntegerRange   Rule = "integer_range"
	FewValues      Rule = "few_values"
	OneColumn      Rule = "one_column"
	SeveralColumns Rule = "several_columns"
	PointLookup    Rule = "point_lookup"
	SmallTable     Rule = "small_table"
	NoFilters      Rule = "no_filters"
	NotQueried     Rule = "not_queried"
)

const (
	// Shares of the scans. Between often and nearlyAll, a partition has to win on bytes.
	nearlyAll, often, worthServing = 0.8, 0.2, 0.05

	largeBytes = 10e9
	// Partitions are too fine when there are thousands, each under a gigabyte.
	thousands, smallPartitionBytes = 2000, 1e9
	// Days are "far outside 100 to 4,000" below fewDays and above manyDays.
	fewDays, manyDays = 50, 5000
	// hourlyDays is as many days of hourly partitions as one job may write.
	hourlyDays = catalog.MaxPartitionsPerJob / 24
	// crowded is a count of partitions that will soon reach the limit of a table.
	crowded = 0.8 * catalog.MaxPartitions
)

// byRules is the design that the decision table gives.
func (p *profile) byRules() catalog.Design {
	kept := p.designWith(p.Today.Partition)
	c := p.rangeColumn()
	if c == nil || p.bytes < largeBytes || p.tiedToIngestion(c) {
		return kept
	}
	partitioned := p.designWith(p.partitioningBy(c))
	if c.ranged >= nearlyAll && !p.Today.Partition.Exists() || c.Name == p.Today.Partition.Column {
		return partitioned
	}
	const clearly = 0.5
	if p.flatBytes(partitioned) < clearly*p.flatBytes(kept) {
		return partitioned
	}
	return kept
}

func (p *profile) flatBytes(d catalog.Design) (bytes float64) {
	for _, r := range p.reads {
		bytes += r.flat() * p.modelled(r, d)
	}
	return bytes
}

// rangeColumn is the one to partition by, if any is: a time for choice.
func (p *profile) rangeColumn() *column {
	times := p.ranked(func(c *column) bool { return c.Grains() != nil && c.ranged >= often })
	integers := p.ranked(func(c *column) bool {
		return c.Base() == "INT64" && c.ranged >= nearlyAll && c.extent.length() >= fewValues
	})
	candidates := slices.Concat(times, integers)
	if len(candidates) == 0 {
		return nil
	}
	if today := p.columns[p.leaf(p.Today.Partition.Column)]; today != nil && today.ranged >= nearlyAll*candidates[0].ranged {
		return today
	}
	return candidates[0]
}

// tiedToIngestion reports whether partitioning by c would break queries that name a pseudocolumn.
func (p *profile) tiedToIngestion(c *column) bool {
	pseudo := p.columns[p.leaf(catalog.IngestionTime)]
	return pseudo != nil && pseudo != c && pseudo.filtered() > 0
}

func (p *profile) partitioningBy(c *column) catalog.Partitioning {
	today := p.Today.Partition
	if c.Grains() == nil {
		if c.Name == today.Column {
			return today
		}
		return p.integerRanges(c)
	}
	by := catalog.Partitioning{Column: c.Name, Grain: p.grainFor(c)}
	finer := by.Grain.Length() < today.Grain.Length()
	// Rows do not record when they arrived more finely than their partition does.
	if c.Name == today.Column && !p.overPartitioned() && (!finer || c.Pseudo()) {
		return today
	}
	return by
}

func (p *profile) grainFor(c *column) layout.Grain {
	days := c.extent.length() / day
	switch {
	case days > manyDays || p.tooFine(days):
		return layout.Month
	case !slices.Contains(c.Grains(), layout.Hour) || p.typicalWindow(c) > day/2 || p.bytes/(24*days) < smallPartitionBytes:
		return layout.Day
	case c.dated && (days < fewDays || days < hourlyDays && p.freshShare(c) >= often),
		c.Name == p.Today.Partition.Column && p.expiresWithin(hourlyDays):
		return layout.Hour
	}
	return layout.Day
}

func (p *profile) tooFine(partitions float64) bool {
	return partitions >= thousands && p.bytes/partitions < smallPartitionBytes
}

func (p *profile) overPartitioned() bool {
	count := float64(p.PartitionCount)
	return count >= crowded || p.tooFine(count)
}

func (p *profile) freshShare(c *column) float64 {
	return p.share(func(r read) bool { return r.wants[c.leaf].fresh })
}

// typicalWindow is the median length of the ranges that scans ask of a column.
func (p *profile) typicalWindow(c *column) float64 {
	var lengths []float64
	for _, r := range p.reads {
		if w, filtered := r.wants[c.leaf]; filtered {
			lengths = append(lengths, c.window(w))
		}
	}
	return quantile(lengths, 0.5)
}

// integerRanges covers the log's constants with round ranges of a gigabyte or more, and leaves
// room for the values to grow.
func (p *profile) integerRanges(c *column) catalog.Partitioning {
	const filled, room = 1000, 3
	count := min(filled, p.bytes/smallPartitionBytes)
	rough := max(1, c.extent.length()/count)
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	width := math.Ceil(rough/power) * power
	start := math.Floor(c.extent.from/width) * width
	end := min(start+math.Ceil(room*c.extent.length()/width)*width, math.Nextafter(math.MaxInt64, 0))
	return catalog.Partitioning{Column: c.Name, Start: int64(start), End: int64(end), Width: int64(width)}
}

// designWith adds clustering to a partitioning: equalities, the most filtered first, then one range,
// after which no further column would prune.
func (p *profile) designWith(by catalog.Partitioning) catalog.Design {
	keys := p.ranked(func(c *column) bool { return c.Clusters() && c.equal >= worthServing })
	ranges := p.ranked(func(c *column) bool {
		return c.Clusters() && c.equal < worthServing && c.ranged >= worthServing && (c.Name != by.Column || p.asksWithin(c, by))
	})
	d := catalog.Design{Partition: by}
	if len(ranges) > 0 {
		at := slices.IndexFunc(keys, func(c *column) bool { return c.equal < often*ranges[0].ranged && ranges[0].Name != by.Column })
		if at < 0 {
			at = len(keys)
		}
		keys = append(keys[:at], ranges[0])
	}
	for _, c := range keys[:min(len(keys), catalog.MaxClusterColumns)] {
		d.Cluster = append(d.Cluster, c.Name)
	}
	if d.Cluster == nil {
		d.Cluster = p.Today.Cluster
	}
	return d
}

// asksWithin reports whether scans want much less than a partition, which clustering can then cut.
func (p *profile) asksWithin(c *column, by catalog.Partitioning) bool {
	return p.freshShare(c) < nearlyAll && p.typicalWindow(c) < max(float64(by.Width), by.Grain.Length().Seconds())/4
}

// explain names the row of the decision table that a design follows, and gives the grounds.
func (p *profile) explain(d catalog.Design) (Rule, []rules.Step) {
	step := rules.Step{Rule: "filters", Question: "What do the queries filter on?"}
	var filters []string
	for _, c := range p.ranked(func(c *column) bool { return c.filtered() >= worthServing }) {
		how := "by range"
		if c.equal >= c.ranged {
			how = "by equality, about " + phrase.Plural(c.distinct, "value")
		}
		filters = append(filters, fmt.Sprintf("%s in %s (%s)", p.Schema[c.leaf].Name(), phrase.Percent(c.filtered()), how))
	}
	if step.Answer = "Nothing that can prune."; filters != nil {
		step.Answer = "Weighed by bytes: " + phrase.List(filters) + "."
	}
	rule := p.ruleOf(d)
	return rule, []rules.Step{step, {Rule: string(rule), Question: "What do the rules say?", Answer: ruleTexts[rule]}}
}

func (p *profile) ruleOf(d catalog.Design) Rule {
	keys := p.ranked(func(c *column) bool { return slices.Contains(d.Cluster, c.Name) && c.Name != d.Partition.Column })
	partition := p.columns[p.leaf(d.Partition.Column)]
	pruned := partition != nil && partition.filtered() >= often
	switch {
	case p.reads == nil:
		return NotQueried
	case p.bytes < largeBytes:
		return SmallTable
	case pruned && d.Partition.Width != 0:
		return IntegerRange
	case pruned && slices.ContainsFunc(keys, func(c *column) bool { return c.equal > 0 && c.distinct >= fewValues }):
		return TimeAndID
	case pruned:
		return TimeRange
	case len(p.lookups) > 0 && p.lookups[0].share >= often:
		return PointLookup
	case len(keys) == 0:
		return NoFilters
	case len(keys) > 1:
		return SeveralColumns
	case keys[0].equal > 0 && keys[0].distinct < fewValues:
		return FewValues
	}
	return OneColumn
}

var ruleTexts = map[Rule]string{
	TimeRange:      "Queries ask for a range of time: partition on it, and cluster by whatever else they filter on.",
	TimeAndID:      "Queries ask for a range of time and for an id with many values: partition by the time, and cluster by the id.",
	IntegerRange:   "Nearly every query asks for a range of an integer: partition by ranges of it.",
	FewValues:      "Queries pick among few values of one column: cluster by it, and do not partition.",
	OneColumn:      "One column carries the filters: cluster by it.",
	SeveralColumns: "Queries filter on several columns: cluster by up to four, the most filtered first.",
	PointLookup:    "Queries look up a few rows by a string or a JSON value, with no date: a search index first, and clustering second.",
	SmallTable:     "A table under 10 GB usually needs nothing. It is clustered only if that saves enough money.",
	NoFilters:      "No filter is on a column that BigQuery can partition or cluster by.",
	NotQueried:     "No job in the exports reads the table.",
}
