package demo

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// Audience makes up one query on the table events, asked when it holds some days.
type Audience func(random *rand.Rand, days int) string

// window is a filter on whole days, recent ones more often.
func window(random *rand.Rand, days int, lengths ...int) string {
	length := min(lengths[random.IntN(len(lengths))], days)
	end := days - min(int(random.ExpFloat64()*float64(days)/6), days-length)
	return fmt.Sprintf("ts >= '%s' AND ts < '%s'", Day(end-length).Format(time.DateOnly), Day(end).Format(time.DateOnly))
}

func anyOf(random *rand.Rand, words []string) string { return words[random.IntN(len(words))] }

// Product asks about tenants and kinds of event.
func Product(random *rand.Rand, days int) string {
	switch percent := random.IntN(100); {
	case percent < 45:
		return fmt.Sprintf("SELECT kind, order_id FROM events WHERE tenant = %d AND %s", tenant(random), window(random, days, 7, 30, 90))
	case percent < 75:
		return fmt.Sprintf("SELECT count(DISTINCT tenant) FROM events WHERE kind = '%s' AND %s", anyOf(random, kinds), window(random, days, 1, 7, 30))
	case percent < 90:
		return fmt.Sprintf("SELECT max(ts), sum(amount) FROM events WHERE tenant = %d", tenant(random))
	}
	return fmt.Sprintf("SELECT country, sum(amount) FROM events WHERE %s GROUP BY country", window(random, days, 1))
}

// Finance asks about countries and large amounts, which a layout made for Product does not serve.
func Finance(random *rand.Rand, days int) string {
	if random.IntN(2) == 0 {
		return fmt.Sprintf("SELECT order_id FROM events WHERE amount > %d AND %s", 100+random.IntN(400), window(random, days, 30, 90))
	}
	return fmt.Sprintf("SELECT kind, sum(amount) FROM events WHERE country = '%s' GROUP BY kind", anyOf(random, countries))
}

// Queries makes count statements. Each seed gives others.
func (a Audience) Queries(seed uint64, days, count int) []string {
	random := rand.New(rand.NewPCG(seed, uint64(days)))
	queries := make([]string, count)
	for i := range queries {
		queries[i] = a(random, days)
	}
	return queries
}

// WriteLog saves queries as a new file of SQL.
func WriteLog(path string, queries []string) error {
	file, err := create(path)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(queries, ";\n") + ";\n")
	return errors.Join(err, file.Close())
}
