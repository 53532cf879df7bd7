package layout

import (
	"fmt"
	"math"
	"time"

	"floorplan/internal/value"
)

const day = 24 * time.Hour

// Start is the beginning of the period that holds an instant.
func (g Grain) Start(at time.Time) time.Time {
	switch g {
	case Month:
		return time.Date(at.Year(), at.Month(), 1, 0, 0, 0, 0, time.UTC)
	case Year:
		return time.Date(at.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	default:
		return at.Truncate(g.Length()) // counts from year 1, which began on a Monday
	}
}

// Length is the period's length, on average for months and years.
func (g Grain) Length() time.Duration {
	switch g {
	case Hour:
		return time.Hour
	case Day:
		return day
	case Week:
		return 7 * day
	case Month:
		return 730 * time.Hour
	case Year:
		return 8766 * time.Hour
	default:
		return 0
	}
}

func (p *Placer) bindPartition(partition Partition) error {
	slot, t, err := p.slot(partition.Column)
	switch {
	case err != nil:
		return err
	case partition.Width != 0 && t.Kind != value.Int:
		return fmt.Errorf("ranges need an integer column, and %s is a %s", partition.Column, t)
	case partition.Grain != Identity && !t.Calendar(), partition.Grain == Hour && t.Kind == value.Date:
		return fmt.Errorf("%s is a %s, which has no %ss", partition.Column, t, partition.Grain)
	}
	p.addFence(func(columns []value.Vector) value.Vector { return partition.starts(&columns[slot]) })
	return nil
}

// starts maps each value to the first of its partition.
func (p Partition) starts(v *value.Vector) value.Vector {
	if p.Width == 0 && p.Grain == Identity {
		return *v
	}
	// Neighbours are mostly in one partition, whose known span is kept.
	var from, through uint64 = 1, 0
	return mapEntries(v, v.Type, func(entry int) uint64 {
		if word := v.Words[entry]; word < from || word > through {
			from, through = p.span(v.Type, value.Value{Word: word})
		}
		return from
	})
}

// span gives the first word of v's partition, and a word from v up to the partition's last.
func (p Partition) span(t value.Type, v value.Value) (from, through uint64) {
	if p.Width != 0 {
		start := value.FloorDiv(v.Int(), p.Width) * p.Width
		if start > v.Int() {
			start = math.MinInt64
		}
		return value.IntWord(start), v.Word
	}
	start := p.Grain.Start(t.Time(v))
	first, fits := t.OfTime(start)
	if !fits {
		return 0, v.Word
	}
	next, fits := t.OfTime(p.Grain.Start(start.Add(p.Grain.Length() * 3 / 2)))
	if !fits {
		return first.Word, v.Word
	}
	return first.Word, next.Word - 1
}
