package rent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"floorplan/internal/phrase"
	"floorplan/internal/table"
	"floorplan/internal/workload"
)

const (
	day = 24 * time.Hour
	// minLogSpan is the shortest log whose times give a rate: a burst says nothing about a day.
	minLogSpan = time.Hour
	// minWriteDays must each have a write, after the first, before times count as a rate. A table
	// that was loaded or copied in one go has none.
	minWriteDays = 3
)

// Evidence is whatever shows how a table is read and written.
type Evidence struct {
	Usage workload.Usage
	// LogDays, when not zero, is the span of the log as the user states it.
	LogDays float64
	History []table.Event
	Files   []table.File
	// RowBytes is the stored size of a row.
	RowBytes float64
	// Reach estimates the rows that a logged UPDATE or DELETE changes, and at most how many places
	// of the order they lie in.
	Reach func(workload.Write) (rows, places float64)
}

// LogDays is the span of a log in days: as stated, or from its times, or zero if it is unknown.
func LogDays(usage workload.Usage, stated float64) float64 {
	if span := usage.Last.Sub(usage.First); stated == 0 && span >= minLogSpan {
		return float64(span) / float64(day)
	}
	return stated
}

// Fill completes the rates that the user did not state, each from the best source that shows one.
func (e Evidence) Fill(t Terms) Terms {
	days := LogDays(e.Usage, e.LogDays)
	switch {
	case t.QueriesPerDay == 0 && days > 0:
		t.QueriesPerDay = e.Usage.Queries / days
	case t.QueriesPerDay > 0 && days == 0:
		days = e.Usage.Queries / t.QueriesPerDay
	}
	if t.Source != NoSource {
		return t
	}
	committed, logged := e.committed(t.TableBytes), e.logged()
	switch {
	case committed.Bytes() > 0:
		t.Writes, t.Source, t.Assumed = committed.Writes, FromHistory, committed.assumed
	case logged.Bytes() > 0 && days > 0:
		t.Writes, t.Source, t.Assumed = logged.Scale(1/days), FromLog, logged.assumed
	case logged.Bytes() > 0:
		t.WritesPerQuery, t.Source, t.Assumed = logged.Scale(1/max(1, e.Usage.Queries)), FromLog, logged.assumed
	default:
		if t.Writes = e.arrived(); t.Writes.Bytes() > 0 {
			t.Source = FromFileTimes
		}
	}
	return t
}

// tally adds up writes.
type tally struct {
	Writes
	changes float64
	assumed string
}

func (t *tally) scatter(bytes, places float64) {
	if bytes > 0 {
		t.ScatteredBytes += bytes
		t.changes += places
		t.ChangeBytes = t.ScatteredBytes / t.changes
	}
}

// logged sums the log's writes. One of unknown size counts as the least it could be, so that a
// guess never makes the rent win.
func (e Evidence) logged() tally {
	var sum tally
	var unsized float64
	for _, w := range e.Usage.Writes {
		rows := cmp.Or(float64(w.Rows), float64(w.Bytes)/e.RowBytes)
		places := rows
		if w.Kind == workload.Update || w.Kind == workload.Delete {
			if matched, reached := e.Reach(w); !w.Filter.Always() {
				rows = cmp.Or(rows, max(1, matched))
				places = min(rows, reached)
			}
		}
		if rows == 0 {
			rows, unsized = 1, unsized+w.Weight
		}
		bytes := cmp.Or(float64(w.Bytes), rows*e.RowBytes) * w.Weight
		if w.Kind == workload.Insert {
			sum.AppendedBytes += bytes
		} else {
			sum.scatter(bytes, max(1, places)*w.Weight)
			sum.RewrittenBytes += float64(w.Bytes) * w.Weight // what the engine says that it wrote anyway
		}
	}
	if unsized > 0 {
		sum.assumed = fmt.Sprintf("The log gives no size for %s, so each counts as one row and the rent may be higher.", phrase.Plural(unsized, "write"))
	}
	return sum
}

// committed is a day's writes, averaged over the last month of the table's history.
func (e Evidence) committed(tableBytes float64) tally {
	events := slices.DeleteFunc(slices.Clone(e.History), func(event table.Event) bool { return event.Rewrite })
	var times []time.Time
	for _, event := range events {
		times = append(times, event.Time)
	}
	from, days := e.window(times)
	var sum tally
	if days == 0 {
		return sum
	}
	for _, event := range events {
		added, removed := float64(event.BytesAdded), float64(event.BytesRemoved)
		switch {
		case event.Time.Before(from):
		case !changesRows(event, tableBytes):
			sum.AppendedBytes += added
		case removed > 0: // copy on write
			sum.scatter(min(added, removed), float64(max(1, event.FilesRemoved)))
			sum.RewrittenBytes += min(added, removed)
			sum.AppendedBytes += max(0, added-removed)
		default:
			sum.scatter(added, max(1, added/e.RowBytes))
			sum.assumed = "Rows merged on read are taken to lie anywhere in the order."
		}
	}
	sum.Writes = sum.Scale(1 / days)
	return sum
}

// changesRows tells a change to old rows from a write of new ones, which an overwrite of the whole table is.
func changesRows(event table.Event, tableBytes float64) bool {
	switch strings.ToLower(event.Operation) {
	case "merge", "update", "delete":
		return true
	case "overwrite":
		return float64(event.BytesRemoved) < tableBytes/2
	}
	return false
}

// arrived is a day's appends, by the files' times. The median day keeps a backfill from counting.
func (e Evidence) arrived() Writes {
	var times []time.Time
	for _, file := range e.Files {
		times = append(times, file.Modified)
	}
	from, days := e.window(times)
	if days == 0 {
		return Writes{}
	}
	byDay := map[time.Time]float64{}
	for _, file := range e.Files {
		if !file.Modified.Before(from) {
			byDay[dayOf(file.Modified)] += float64(file.Size)
		}
	}
	sizes := slices.Sorted(maps.Values(byDay))
	return Writes{AppendedBytes: sizes[(len(sizes)-1)/2] * float64(len(sizes)) / days}
}

// window is the month up to the last write or query, less the day of the first write, which is the
// table's load. It has no days if too few of them saw a write.
func (e Evidence) window(writes []time.Time) (from time.Time, days float64) {
	if len(writes) == 0 {
		return from, 0
	}
	latest := func(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
	end := dayOf(latest(latest(writes...), e.Usage.Last)).Add(day)
	from = latest(dayOf(slices.MinFunc(writes, time.Time.Compare)).Add(day), end.Add(-DaysPerMonth*day))
	written := map[time.Time]bool{}
	for _, at := range writes {
		if !at.Before(from) {
			written[dayOf(at)] = true
		}
	}
	if len(written) < minWriteDays {
		return from, 0
	}
	return from, float64(end.Sub(from) / day)
}

func dayOf(at time.Time) time.Time { return at.UTC().Truncate(day) }
