package advisor

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/phrase"
	"floorplan/internal/rent"
)

const (
	// A change must save leastGain of the table's bytes, or else notableSaving times Prices.MinSaving.
	leastGain, notableSaving = 0.1, 10
	longestPaybackDays       = 365
	// A migration reads the table to copy it and reads both copies to compare them. An UPDATE is
	// billed the size of the table, and a column more.
	migrationScans, resortScans = 3, 1
)

// shares holds, for each read, the share of the table's rows that it would read under some design.
type shares []float64

func (p *profile) modelledShares(d catalog.Design) shares {
	s := make(shares, len(p.reads))
	for i, r := range p.reads {
		s[i] = p.modelled(r, d)
	}
	return s
}

func (p *profile) predictedBytes(r read, share float64) float64 {
	if r.width == 0 {
		return 0
	}
	return max(catalog.MinBilledBytes, p.bytes*r.width*share)
}

// apportion gives each scan its cost. A job is billed as a whole, so its scans, of whatever tables,
// divide the bill as their predicted bytes do.
func apportion(profiles []*profile, jobs []Job, prices Prices) {
	predicted := make([]float64, len(jobs))
	for _, p := range profiles {
		for i, share := range p.modelledShares(p.Today) {
			r := &p.reads[i]
			r.billed = p.predictedBytes(*r, share)
			predicted[r.Query] += r.billed
		}
	}
	for _, p := range profiles {
		for i := range p.reads {
			r := &p.reads[i]
			part := r.billed / cmp.Or(predicted[r.Query], 1)
			if bill := part * float64(r.job.Bytes); bill > 0 {
				// The rest of a join's bill may belong to a table that the exports lack.
				if r.billed = bill; r.Joins != nil {
					part *= min(1, p.predictedBytes(*r, 1)/bill)
					r.billed = part * float64(r.job.Bytes)
				}
			}
			if r.dollars = prices.Scan(r.billed); prices.bySlots(r.job) {
				r.dollars = part * prices.slots(r.job)
			}
		}
	}
}

// rescaled is what a scan would be billed if it read another share of the rows than today's.
// Scaling the logged bill cancels any error in the sizes of the columns.
func (p *profile) rescaled(r read, today, then float64) float64 {
	if r.billed == 0 {
		return 0
	}
	scaled := r.billed * p.predictedBytes(r, then) / p.predictedBytes(r, today)
	return min(max(scaled, min(r.billed, catalog.MinBilledBytes)), max(r.billed, p.predictedBytes(r, 1)))
}

// outcome is the log's totals under a design and an index. Slot time is taken to fall as bytes do.
type outcome struct {
	design         catalog.Design
	bytes, dollars float64
}

func (p *profile) outcomeOf(d catalog.Design, today, then shares, index *catalog.Index) outcome {
	o := outcome{design: d}
	for i, r := range p.reads {
		bytes := p.rescaled(r, min(today[i], p.indexShare(r, p.Index)), min(then[i], p.indexShare(r, cmp.Or(index, p.Index))))
		o.bytes += r.Weight * bytes
		o.dollars += r.Weight * r.dollars * bytes / cmp.Or(r.billed, 1)
	}
	return o
}

func (p *profile) changeTo(d catalog.Design) Change {
	switch {
	case d.Partition != p.Today.Partition:
		return Migrate
	case !d.Equal(p.Today):
		return InPlace
	}
	return Unchanged
}

// scansToChange is the one-time cost of a design, in full scans of the table.
func (p *profile) scansToChange(d catalog.Design) float64 {
	switch p.changeTo(d) {
	case Migrate:
		// Each further batch is another.
		return migrationScans + math.Floor(p.partitions(d.Partition)/catalog.MaxPartitionsPerJob)
	case InPlace:
		return resortScans
	}
	return 0
}

// account sets an outcome against today's. Its prices are what a byte really costs this table, so
// that they hold under a reservation too.
func (p *profile) account(today, then outcome, days float64) rent.Account {
	const terabyte = 1e12
	saved := today.bytes - then.bytes
	return rent.Terms{
		TableBytes: p.scansToChange(then.design) * p.bytes, Free: true,
		Prices: rent.Prices{
			ScanPerTB:    terabyte * (today.dollars - then.dollars) / cmp.Or(saved, 1),
			RewritePerTB: terabyte * today.dollars / cmp.Or(today.bytes, 1),
		},
		SavedBytesPerQuery: saved / cmp.Or(p.usage.Queries, 1),
		QueriesPerDay:      p.usage.Queries / days,
	}.Account()
}

// objection says why an outcome is not worth having, or is empty.
func (p *profile) objection(today, then outcome, s settings) string {
	month := p.account(today, then, s.days).Month
	if p.overPartitioned() && p.partitions(then.design.Partition) < float64(p.PartitionCount)/2 && then.bytes <= (1+leastGain)*today.bytes {
		return ""
	}
	switch name := then.design.Spec(); {
	case month == nil || then.bytes > (1-leastGain)*today.bytes && month.SavedDollars < notableSaving*s.MinSaving:
		return fmt.Sprintf("%s would not read %s less than today's layout.", name, phrase.Percent(leastGain))
	case p.bytes < largeBytes && month.SavedDollars < s.MinSaving:
		return fmt.Sprintf("%s would save only %s a month.", name, phrase.Money(month.SavedDollars))
	case p.changeTo(then.design) == Migrate && month.PaybackDays > longestPaybackDays:
		return fmt.Sprintf("Migrating to %s would take %s to repay.", name, phrase.Plural(month.PaybackDays, "day"))
	}
	return ""
}

// expiryDays is how long today's partitions are kept, or zero for ever.
func (p *profile) expiryDays() float64 {
	days, _ := strconv.ParseFloat(catalog.Unquote(p.Options[catalog.PartitionExpiry]), 64) // absent is zero
	return days
}

func (p *profile) expiresWithin(days float64) bool {
	return p.expiryDays() > 0 && p.expiryDays() <= days
}
