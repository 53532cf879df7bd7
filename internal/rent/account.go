package rent

import "math"

// Source says where a write rate came from.
type Source string

// The sources, from the most trusted.
const (
	FromFlags     Source = "flags"
	FromHistory   Source = "the table's history"
	FromLog       Source = "the log"
	FromFileTimes Source = "file times"
	// NoSource means that nothing shows a write.
	NoSource Source = ""
)

// Terms are the figures from which an Account is drawn up.
type Terms struct {
	Upkeep
	Prices Prices `json:"prices"`
	// SavedBytesPerQuery is what the order spares the average query.
	SavedBytesPerQuery float64 `json:"saved_bytes_per_query"`
	// QueriesPerDay is zero when it is unknown, and then the account holds ratios only.
	QueriesPerDay float64 `json:"queries_per_day,omitempty"`
	Writes        Writes  `json:"writes_per_day,omitzero"`
	Source        Source  `json:"writes_from,omitempty"`
	// WritesPerQuery stands in for Writes where a log has no times.
	WritesPerQuery Writes `json:"writes_per_query,omitzero"`
	// Assumed says in a sentence what had to be guessed about the writes, if anything.
	Assumed string `json:"assumed,omitempty"`
}

// Account sets what an order saves against what it costs. Every figure is a prediction.
type Account struct {
	Terms
	// FirstRewriteDollars is paid once.
	FirstRewriteDollars float64 `json:"first_rewrite_dollars"`
	// PaybackQueries repay the first rewrite, rent aside. It is zero when nothing is saved.
	PaybackQueries float64 `json:"payback_queries,omitempty"`
	// RentOverSaving compares the two in money. Without a query rate it is an upper bound.
	RentOverSaving float64 `json:"rent_over_saving"`
	// Month is nil when the query rate is unknown.
	Month *Month `json:"month,omitempty"`
}

// Month is an Account's figures that need a rate.
type Month struct {
	SavedBytes   float64 `json:"saved_bytes"`
	SavedDollars float64 `json:"saved_dollars"`
	RentBytes    float64 `json:"rent_bytes"`
	RentDollars  float64 `json:"rent_dollars"`
	// PaybackDays pass until the first rewrite is repaid. It is zero when that never happens.
	PaybackDays float64 `json:"payback_days,omitempty"`
	// FlipBytesPerDay is the rate of writes like Terms.Mix at which rent equals saving, or zero if there is none.
	FlipBytesPerDay float64 `json:"flip_bytes_per_day,omitempty"`
}

// Account draws up the account.
func (t Terms) Account() Account {
	t.Prices = t.Prices.OrDefault()
	a := Account{Terms: t, FirstRewriteDollars: t.Prices.Rewrite(t.TableBytes)}
	savedPerQuery := t.Prices.Scan(t.SavedBytesPerQuery)
	if savedPerQuery <= 0 {
		return a
	}
	a.PaybackQueries = a.FirstRewriteDollars / savedPerQuery
	if t.QueriesPerDay == 0 {
		a.RentOverSaving = t.Prices.Rewrite(t.Formula(t.WritesPerQuery)+t.WritesPerQuery.AppendedBytes) / savedPerQuery
		return a
	}
	m := Month{
		SavedBytes: t.SavedBytesPerQuery * t.QueriesPerDay * DaysPerMonth,
		RentBytes:  t.Rent(t.Writes) * DaysPerMonth,
	}
	m.SavedDollars, m.RentDollars = t.Prices.Scan(m.SavedBytes), t.Prices.Rewrite(m.RentBytes)
	if net := m.SavedDollars - m.RentDollars; net > 0 {
		m.PaybackDays = a.FirstRewriteDollars / net * DaysPerMonth
	}
	m.FlipBytesPerDay = t.flip(m.SavedDollars)
	a.Month, a.RentOverSaving = &m, m.RentDollars/m.SavedDollars
	return a
}

// RentWins reports whether keeping the order costs more than it saves. Ratios alone never say so.
func (a Account) RentWins() bool { return a.Month != nil && a.RentOverSaving > 1 }

// Mix is one byte a day of writes like today's, or of appends if there are none today.
func (t Terms) Mix() Writes {
	if t.Writes.Bytes() == 0 {
		return Writes{AppendedBytes: 1}
	}
	return t.Writes.Scale(1 / t.Writes.Bytes())
}

// MonthlyRentAt is the rent, in dollars, if writes like Mix came at another rate.
func (t Terms) MonthlyRentAt(bytesPerDay float64) float64 {
	return t.Prices.Rewrite(t.Rent(t.Mix().Scale(bytesPerDay)) * DaysPerMonth)
}

// flip finds the lowest write rate at which the rent passes a monthly saving. It doubles first,
// because the rent falls again where writers come to rewrite every unit themselves.
func (t Terms) flip(savedDollars float64) float64 {
	const lowest, highest, halvings = 1e-3, 1e18, 40
	above := lowest
	for t.MonthlyRentAt(above) <= savedDollars {
		if above *= 2; above > highest {
			return 0
		}
	}
	below := above / 2
	for range halvings {
		if middle := math.Sqrt(below * above); t.MonthlyRentAt(middle) > savedDollars {
			above = middle
		} else {
			below = middle
		}
	}
	return above
}
