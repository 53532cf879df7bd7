// Package rent prices the upkeep of an order: writes wear it down, and only rewriting restores it.
package rent

import "math"

const (
	terabyte = 1e12
	// DaysPerMonth turns daily figures into the monthly ones that reports show.
	DaysPerMonth = 30
	// tierFanout is how many ordered batches are merged into one at a time.
	tierFanout = 4
)

// Prices are in dollars per terabyte.
type Prices struct {
	ScanPerTB    float64 `json:"scan_per_tb"`
	RewritePerTB float64 `json:"rewrite_per_tb"`
}

// DefaultPrices has a scan at what engines that bill by the byte ask, and a rewrite at 60 scans,
// the low end of published measurements.
var DefaultPrices = Prices{ScanPerTB: 5, RewritePerTB: 300}

// OrDefault fills in the prices that are zero. A rewrite keeps its ratio to the scan price.
func (p Prices) OrDefault() Prices {
	if p.ScanPerTB == 0 {
		p.ScanPerTB = DefaultPrices.ScanPerTB
	}
	if p.RewritePerTB == 0 {
		p.RewritePerTB = p.ScanPerTB * DefaultPrices.Ratio()
	}
	return p
}

// Scan is the cost of reading some bytes.
func (p Prices) Scan(bytes float64) float64 { return bytes / terabyte * p.ScanPerTB }

// Rewrite is the cost of reordering some bytes.
func (p Prices) Rewrite(bytes float64) float64 { return bytes / terabyte * p.RewritePerTB }

// Ratio is how many scanned bytes cost as much as a rewritten one.
func (p Prices) Ratio() float64 { return p.RewritePerTB / p.ScanPerTB }

// Writes is what arrives in a day.
type Writes struct {
	// ScatteredBytes land anywhere in the order, ChangeBytes at a place.
	ScatteredBytes float64 `json:"scattered_bytes"`
	ChangeBytes    float64 `json:"change_bytes"`
	// AppendedBytes arrive as new files, which are ordered in batches.
	AppendedBytes float64 `json:"appended_bytes"`
	// RewrittenBytes are the old rows that the writers copy anyway, as a copy-on-write MERGE does.
	RewrittenBytes float64 `json:"rewritten_anyway_bytes"`
}

// Bytes is the write rate.
func (w Writes) Bytes() float64 { return w.ScatteredBytes + w.AppendedBytes }

// Scale is the same mix of writes, factor times as often.
func (w Writes) Scale(factor float64) Writes {
	w.ScatteredBytes *= factor
	w.AppendedBytes *= factor
	w.RewrittenBytes *= factor
	return w
}

// Upkeep describes a table whose order is kept.
type Upkeep struct {
	TableBytes float64 `json:"table_bytes"`
	// UnitBytes is the least that can be rewritten: a file.
	UnitBytes float64 `json:"unit_bytes"`
	// RunsPerDay is how often the order is restored. Zero means nightly.
	RunsPerDay float64 `json:"runs_per_day"`
	// Free says that the warehouse reclusters at no charge.
	Free bool `json:"free,omitempty"`
}

// Rent is the bytes to rewrite each day to keep the order under some writes.
func (u Upkeep) Rent(w Writes) float64 {
	if u.Free {
		return 0
	}
	return u.scattered(w) + u.appended(w)
}

// Formula is the rule of thumb for scattered changes, with no ceiling: each costs a whole unit.
func (u Upkeep) Formula(w Writes) float64 {
	if w.ScatteredBytes == 0 {
		return 0
	}
	return w.ScatteredBytes * max(1, u.UnitBytes/w.ChangeBytes)
}

func (u Upkeep) runs() float64 {
	if u.RunsPerDay == 0 {
		return 1
	}
	return u.RunsPerDay
}

// scattered counts each touched unit once a run. Of n units, k random changes spare n·e^(−k/n).
func (u Upkeep) scattered(w Writes) float64 {
	ceiling := u.TableBytes * u.runs()
	if ceiling == 0 {
		return 0
	}
	return max(0, ceiling*-math.Expm1(-u.Formula(w)/ceiling)-w.RewrittenBytes)
}

// appended orders a run's batch once, and again at each merge on its way to the table's size.
func (u Upkeep) appended(w Writes) float64 {
	if w.AppendedBytes == 0 {
		return 0
	}
	batches := max(1, u.TableBytes*u.runs()/w.AppendedBytes)
	return w.AppendedBytes * (1 + math.Log(batches)/math.Log(tierFanout))
}
