package advisor

import (
	"math"

	"floorplan/internal/bigquery/catalog"
)

// modelled is the share of a table's rows that a scan reads under a design, by formula. It takes
// values to be evenly spread and independent.
func (p *profile) modelled(r read, d catalog.Design) float64 {
	return p.billedShare(r, d, p.partitionShare(r.wants, d.Partition)*p.blockShare(r.wants, d))
}

// billedShare corrects the share of the blocks that a scan could be held to, where BigQuery bills
// whole partitions: for rows too fresh to be clustered, and for those that are rewritten.
func (p *profile) billedShare(r read, d catalog.Design, blocks float64) float64 {
	switch {
	case wantsFresh(r.wants):
		return p.partitionShare(r.wants, d.Partition)
	case r.Changes && r.width > 0:
		return ((r.width-1)*blocks + p.partitionShare(r.wants, d.Partition)) / r.width
	}
	return blocks
}

// partitions is how many the table has, or would have.
func (p *profile) partitions(by catalog.Partitioning) float64 {
	c := p.columns[p.leaf(by.Column)]
	switch {
	case c == nil:
		return 1
	case by == p.Today.Partition && p.PartitionCount > 0:
		return float64(p.PartitionCount)
	case by.Width != 0:
		return max(1, min(float64(by.End)-float64(by.Start), c.extent.length())/float64(by.Width))
	}
	return max(1, c.extent.length()/by.Grain.Length().Seconds())
}

func (p *profile) partitionShare(wants map[int]want, by catalog.Partitioning) float64 {
	leaf := p.leaf(by.Column)
	w, filtered := wants[leaf]
	if !filtered {
		return 1
	}
	c, count := p.columns[leaf], p.partitions(by)
	if w.intervals == nil {
		return max(c.rowShare(w), min(1, float64(w.points)/count))
	}
	var touched float64
	reached := math.Inf(-1)
	for _, i := range w.intervals {
		i = c.present(i, w)
		first, last := partitionNumber(by, i.from), partitionNumber(by, max(i.from, i.to-1))
		touched += max(0, last-max(first, reached+1)+1)
		reached = last
	}
	return min(1, touched/count)
}

func partitionNumber(by catalog.Partitioning, position float64) float64 {
	if by.Width != 0 {
		return math.Floor((position - float64(by.Start)) / float64(by.Width))
	}
	return math.Round(seconds(by.Grain.Start(instant(position))) / by.Grain.Length().Seconds())
}

// present is the part of an interval that held rows when the scan ran.
func (c *column) present(i interval, w want) interval {
	end := c.extent.to
	if c.typ.Calendar() && math.IsInf(i.to, 1) {
		end = min(end, ranAt(w.ran, end))
	}
	return interval{min(max(i.from, c.extent.from), end), max(min(i.to, end), c.extent.from)}
}

// window is the length of what a scan asks for.
func (c *column) window(w want) (length float64) {
	for _, i := range w.intervals {
		length += c.present(i, w).length()
	}
	return length
}

// rowShare is the share of rows that meet a condition.
func (c *column) rowShare(w want) float64 {
	switch {
	case w.points > 0:
		return min(1, float64(w.points)/c.distinct)
	case w.intervals == nil, !c.typ.Calendar() && !(w.intervals[0].bounded() && c.extent.length() > c.window(w)):
		return assumedRangeShare
	}
	return min(1, c.window(w)/c.extent.length())
}

// blockShare follows the clustering columns down. The rows wanted so far lie in some runs, each of
// which costs a block more than its rows; a column with no filter splits every run by its values.
func (p *profile) blockShare(wants map[int]want, d catalog.Design) float64 {
	blocks := p.bytes / p.partitions(d.Partition) / catalog.BlockBytes
	least, rows, runs := 1.0, 1.0, 1.0
	for _, name := range d.Cluster {
		c := p.columns[p.leaf(name)]
		if c == nil {
			break
		}
		w, filtered := wants[c.leaf]
		share := 1.0
		if filtered {
			if share = c.rowShare(w); name == d.Partition.Column {
				share = min(1, share/p.partitionShare(wants, d.Partition))
			}
			rows *= share
			least = min(least, rows+runs*float64(max(1, w.points))/blocks)
		}
		runs *= max(1, share*c.distinct)
	}
	return least
}
