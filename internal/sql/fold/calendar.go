package fold

import (
	"math/big"
	"regexp"
	"strings"
	"time"
)

const (
	day         = 24 * time.Hour
	daysPerWeek = 7
)

// Span is a length of time. Months and days vary in length, so they are kept apart.
type Span struct {
	Months, Days int
	Clock        time.Duration
}

// Times is n spans.
func (s Span) Times(n int) Span { return Span{s.Months * n, s.Days * n, s.Clock * time.Duration(n)} }

// Scale multiplies by a number, and reports whether the product is whole and within all reason.
func (s Span) Scale(by *big.Rat) (Span, bool) {
	const mostDays = 1 << 24
	ok := true
	whole := func(n, limit int64) int64 {
		product := new(big.Rat).Mul(by, new(big.Rat).SetInt64(n))
		ok = ok && product.IsInt() && product.Num().CmpAbs(big.NewInt(limit)) <= 0
		return product.Num().Int64()
	}
	scaled := Span{int(whole(int64(s.Months), mostDays)), int(whole(int64(s.Days), mostDays)), time.Duration(whole(int64(s.Clock), 1<<62))}
	return scaled, ok
}

// After is the time one span later. A month after 31 January is the end of February.
func (s Span) After(t time.Time) time.Time {
	if s.Months != 0 {
		moved := t.AddDate(0, s.Months, 0)
		if moved.Day() != t.Day() {
			moved = moved.AddDate(0, 0, -moved.Day())
		}
		t = moved
	}
	return t.AddDate(0, 0, s.Days).Add(s.Clock)
}

// Unit is a period to which times are cut down.
type Unit struct {
	Span
	// firstDay starts a week.
	firstDay time.Weekday
}

var (
	// Day and Year are the units that other packages name.
	Day  = Unit{Days: 1}
	Year = Unit{Months: 12}

	unitNames = func() map[string]Unit {
		units := map[string]Unit{}
		for names, unit := range map[string]Unit{
			"year y yy yyyy yr": Year, "quarter q qtr": {Span: Span{Months: 3}}, "month mm mon": {Span: Span{Months: 1}},
			"week w wk isoweek": {Span{Days: daysPerWeek}, time.Monday}, "day d dd date": Day, "hour h hh hr": {Span: Span{Clock: time.Hour}},
			"minute mi min": {Span: Span{Clock: time.Minute}}, "second s sec": {Span: Span{Clock: time.Second}},
			"millisecond ms msec": {Span: Span{Clock: time.Millisecond}}, "microsecond us usec": {Span: Span{Clock: time.Microsecond}},
		} {
			for name := range strings.FieldsSeq(names) {
				units[name] = unit
			}
		}
		for first := range time.Weekday(daysPerWeek) {
			units["week("+strings.ToLower(first.String())+")"] = Unit{Span{Days: daysPerWeek}, first}
		}
		return units
	}()
)

// ParseUnit reads a unit's name, singular or plural.
func ParseUnit(name string) (Unit, bool) {
	name = strings.ToLower(name)
	if unit, known := unitNames[name]; known {
		return unit, true
	}
	unit, known := unitNames[strings.TrimSuffix(name, "s")]
	return unit, known
}

// Floor is the start of the period that holds a time on the clock.
func (u Unit) Floor(t time.Time) time.Time {
	year, month, date := t.Date()
	switch {
	case u.Months > 0:
		month, date = month-(month-1)%time.Month(u.Months), 1
	case u.Days == daysPerWeek:
		date -= int(t.Weekday()-u.firstDay+daysPerWeek) % daysPerWeek
	case u.Days == 0:
		return t.Truncate(u.Clock)
	}
	return time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
}

// onClock is what a clock in a zone shows at an instant, as a time in UTC.
func onClock(instant time.Time, zone *time.Location) time.Time {
	_, offset := instant.In(zone).Zone()
	return instant.Add(time.Duration(offset) * time.Second)
}

// atClock undoes onClock. It reports false where the clock skips or repeats the time.
func atClock(clock time.Time, zone *time.Location) (time.Time, bool) {
	var found []time.Time
	for _, near := range []time.Time{clock.Add(-day), clock.Add(day)} {
		instant := clock.Add(-onClock(near, zone).Sub(near))
		if onClock(instant, zone).Equal(clock) && (found == nil || !found[0].Equal(instant)) {
			found = append(found, instant)
		}
	}
	if len(found) != 1 {
		return time.Time{}, false
	}
	return found[0], true
}

var (
	clockSpan = regexp.MustCompile(`(^|\s)(\d+):(\d\d):(\d\d)$`)
	tightUnit = regexp.MustCompile(`(\d)([a-zA-Z]+)`)
)

// parseSpan reads '1 day 12 hours', '1d 12h' or '1 day 12:00:00'.
func parseSpan(text string) (total Span, ok bool) {
	words := strings.Fields(tightUnit.ReplaceAllString(clockSpan.ReplaceAllString(text, " $2 h $3 min $4 s"), "$1 $2 "))
	for i := 0; i+1 < len(words); i += 2 {
		count, counted := parseNumber(words[i])
		unit, named := ParseUnit(words[i+1])
		if !counted || !named {
			return total, false
		}
		span, whole := unit.Scale(count.Number)
		if !whole {
			return total, false
		}
		total = Span{total.Months + span.Months, total.Days + span.Days, total.Clock + span.Clock}
	}
	return total, len(words) > 0 && len(words)%2 == 0
}

// Format is a pattern for times whose texts sort as the times do, such as %Y-%m-%d.
type Format struct {
	Layout string
	// Unit is its finest field.
	Unit Unit
}

// formatFields are in the order that sorts. Each has its spellings in strftime, Java and Oracle.
var formatFields = []struct {
	layout, unit string
	spellings    []string
}{
	{"2006", "year", []string{"%Y", "yyyy", "YYYY"}}, {"01", "month", []string{"%m", "MM", "mm"}}, {"02", "day", []string{"%d", "dd", "DD"}},
	{"15", "hour", []string{"%H", "HH24", "hh24", "HH"}}, {"04", "minute", []string{"%M", "%i", "MI", "mi", "mm"}},
	{"05", "second", []string{"%S", "%s", "ss", "SS"}},
}

// parseFormat reads a pattern that gives the year and then each finer field in turn.
func parseFormat(pattern string) (Format, bool) {
	pattern = strings.NewReplacer("%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%E4Y", "%Y").Replace(pattern)
	var format Format
	for _, field := range formatFields {
		rest, before := strings.TrimLeft(pattern, "-/: "), pattern
		for _, spelling := range field.spellings {
			if after, found := strings.CutPrefix(rest, spelling); found {
				format.Layout += pattern[:len(pattern)-len(rest)] + field.layout
				format.Unit, pattern = unitNames[field.unit], after
				break
			}
		}
		if pattern == before || pattern == "" {
			break
		}
	}
	return format, pattern == "" && format.Layout != ""
}
