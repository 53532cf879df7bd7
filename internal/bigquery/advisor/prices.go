package advisor

import "cmp"

const (
	tebibyte      = 1 << 40
	millisPerHour = 3_600_000
)

// Billing says how jobs are priced.
type Billing string

// The ways of billing.
const (
	// AsLogged prices a job by slots if it ran in a reservation, and otherwise on demand.
	AsLogged Billing = "auto"
	OnDemand Billing = "on-demand"
	Slots    Billing = "slots"
)

// Billings lists them.
var Billings = []Billing{AsLogged, OnDemand, Slots}

// Prices are in dollars. Those left zero take their defaults.
type Prices struct {
	Billing     Billing `json:"billing"`
	PerTiB      float64 `json:"per_tib"`
	PerSlotHour float64 `json:"per_slot_hour"`
	// MinSaving a month makes a table under 10 GB worth changing.
	MinSaving float64 `json:"min_saving_per_month"`
}

// OrDefault fills in US list prices: on demand, and for the Enterprise edition.
func (p Prices) OrDefault() Prices {
	return Prices{cmp.Or(p.Billing, AsLogged), cmp.Or(p.PerTiB, 6.25), cmp.Or(p.PerSlotHour, 0.06), cmp.Or(p.MinSaving, 10)}
}

// Scan is what some bytes cost on demand.
func (p Prices) Scan(bytes float64) float64 { return bytes / tebibyte * p.PerTiB }

// Job is what the JOBS view says of one statement, beside its text.
type Job struct {
	Project string
	// Bytes is what it was billed, or zero if that is unknown.
	Bytes, SlotMillis int64
	// Free says that it is known to have read nothing, as under LIMIT 0.
	Reserved, Free bool
}

// bySlots reports whether a job is priced by its slot time.
func (p Prices) bySlots(job Job) bool {
	return job.SlotMillis > 0 && (p.Billing == Slots || p.Billing == AsLogged && job.Reserved)
}

func (p Prices) slots(job Job) float64 {
	return float64(job.SlotMillis) / millisPerHour * p.PerSlotHour
}
