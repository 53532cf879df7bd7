// Package demo makes up a table of product events and a log of queries on it, the same on every run.
package demo

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/parquet-go/parquet-go"
)

// Event is a row of the table.
type Event struct {
	Time    time.Time `parquet:"ts,timestamp(microsecond)"`
	Tenant  int32     `parquet:"tenant,dict"`
	Kind    string    `parquet:"kind,dict"`
	Country string    `parquet:"country,dict"`
	Amount  float64   `parquet:"amount"`
	Order   int64     `parquet:"order_id"`
}

const (
	day     = 24 * time.Hour
	tenants = 2000
)

var (
	kinds     = []string{"view", "click", "search", "login", "cart", "purchase", "share", "signup", "refund", "error"}
	countries = []string{"US", "IN", "BR", "DE", "GB", "JP", "FR", "MX", "ID", "CA", "ES", "NG", "KR", "AU", "SE", "KE"}
)

// Day is the start of the table's nth day, counted from zero.
func Day(n int) time.Time { return time.Date(2025, time.January, 1+n, 0, 0, 0, 0, time.UTC) }

// skewed draws a number below n, the low ones far more often.
func skewed(random *rand.Rand, n int) int { return int(float64(n) * math.Pow(random.Float64(), 3)) }

// tenant draws a tenant, whose size has nothing to do with its number.
func tenant(random *rand.Rand) int32 { return int32(skewed(random, tenants) * 7919 % tenants) }

// Events makes the rows of some days, in the order in which they happened.
func Events(firstDay, days, rowsPerDay int) []Event {
	events := make([]Event, 0, days*rowsPerDay)
	for n := firstDay; n < firstDay+days; n++ {
		random := rand.New(rand.NewPCG(1, uint64(n)))
		for row := range rowsPerDay {
			since := (float64(row) + random.Float64()) / float64(rowsPerDay) * float64(day)
			events = append(events, Event{
				Time:    Day(n).Add(time.Duration(since)).Truncate(time.Second),
				Tenant:  tenant(random),
				Kind:    kinds[skewed(random, len(kinds))],
				Country: countries[skewed(random, len(countries))],
				Amount:  math.Round(100*math.Exp(3+random.NormFloat64())) / 100,
				Order:   random.Int64N(1 << 40),
			})
		}
	}
	return events
}

// Write saves events as a new Parquet file, and makes its folder.
func Write(path string, events []Event, groupRows int64) error {
	file, err := create(path)
	if err != nil {
		return err
	}
	err = parquet.Write(file, events, parquet.MaxRowsPerRowGroup(groupRows), parquet.Compression(&parquet.Zstd))
	if err = errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func create(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}
