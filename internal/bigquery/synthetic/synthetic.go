// Package synthetic makes up the exports of a BigQuery project, for the demo and for tests.
package synthetic

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"floorplan/internal/bigquery/catalog"
)

// Every table is in one dataset, and the jobs span the Days before Now.
const (
	Project, Dataset = "acme", "analytics"
	Days             = 30
)

// Now is when the exports were made.
var Now = time.Date(2026, time.October, 1, 0, 0, 0, 0, time.UTC)

// Table is a table and what is asked of it.
type Table struct {
	Name string
	// Columns is like "id INT64; name STRING", and Clauses what follows them in CREATE TABLE.
	Columns, Clauses    string
	Bytes               int64
	AgeDays, Partitions int
	// Indexed lists the columns of a search index that covers Coverage percent of the table.
	Indexed  string
	Coverage int
	Queries  []Query
}

// Query is run Count times, and billed Share of the table each time. In its SQL, $table is the
// table, $day and $month are recent, $id and $token hardly repeat, and $country often does.
type Query struct {
	SQL   string
	Count int
	Share float64
	// Project runs it, if not the table's own. With SlotMillis it runs in a reservation.
	Project    string
	SlotMillis int64
}

type row map[string]string

// Write saves the exports as JSON Lines, with every value a string as bq has it.
func Write(dir string, tables ...Table) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var err error
	for view, rows := range map[catalog.View]func(Table) iter.Seq[row]{
		catalog.Tables: Table.tables, catalog.Columns: Table.columns, catalog.SearchIndexes: Table.indexes,
		catalog.TableStorage: Table.storage, catalog.Jobs: Table.jobs,
	} {
		err = errors.Join(err, writeView(filepath.Join(dir, string(view)+".jsonl"), tables, rows))
	}
	return err
}

func writeView(path string, tables []Table, rows func(Table) iter.Seq[row]) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	for _, t := range tables {
		for r := range rows(t) {
			if err := encoder.Encode(r); err != nil {
				return errors.Join(err, file.Close())
			}
		}
	}
	return errors.Join(buffered.Flush(), file.Close())
}

func (t Table) sqlName() string {
	return catalog.Name{Project: Project, Dataset: Dataset, Table: t.Name}.SQL()
}

func (t Table) keyed(rows ...row) iter.Seq[row] {
	for _, r := range rows {
		r["table_catalog"], r["table_schema"], r["table_name"] = Project, Dataset, t.Name
	}
	return slices.Values(rows)
}

func (t Table) tables() iter.Seq[row] {
	return t.keyed(row{
		"table_type": "BASE TABLE", "creation_time": Now.AddDate(0, 0, -t.AgeDays).Format(time.DateTime),
		"ddl": fmt.Sprintf("CREATE TABLE %s\n(\n  %s\n)\n%s;", t.sqlName(), strings.ReplaceAll(t.Columns, "; ", ",\n  "), t.Clauses),
	})
}

func (t Table) columns() iter.Seq[row] {
	var rows []row
	for column := range strings.SplitSeq(t.Columns, "; ") {
		name, typ, _ := strings.Cut(column, " ")
		rows = append(rows, row{"column_name": name, "data_type": typ})
	}
	return t.keyed(rows...)
}

func (t Table) storage() iter.Seq[row] {
	return t.keyed(row{"total_logical_bytes": strconv.FormatInt(t.Bytes, 10), "total_partitions": strconv.Itoa(t.Partitions)})
}

func (t Table) indexes() iter.Seq[row] {
	if t.Indexed == "" {
		return t.keyed()
	}
	return t.keyed(row{
		"index_name": "lookups", "index_status": "ACTIVE", "coverage_percentage": strconv.Itoa(t.Coverage),
		"ddl": fmt.Sprintf("CREATE SEARCH INDEX lookups ON %s(%s);", t.sqlName(), t.Indexed),
	})
}

var countries = []string{"US", "DE", "FR", "GB", "JP", "BR", "IN", "CA"}

func (t Table) jobs() iter.Seq[row] {
	return func(yield func(row) bool) {
		random := rand.New(rand.NewPCG(1, uint64(t.Bytes)))
		for _, q := range t.Queries {
			for i := range q.Count {
				ran := Now.Add(-Days * 24 * time.Hour / time.Duration(q.Count) * time.Duration(i))
				job := row{
					"creation_time": ran.Format(time.DateTime), "project_id": cmp.Or(q.Project, Project),
					"query": t.fill(q.SQL, ran, random), "total_bytes_billed": strconv.FormatInt(int64(q.Share*float64(t.Bytes)), 10),
				}
				if q.SlotMillis > 0 {
					job["reservation_id"], job["total_slot_ms"] = "main", strconv.FormatInt(q.SlotMillis, 10)
				}
				if !yield(job) {
					return
				}
			}
		}
	}
}

func (t Table) fill(sql string, ran time.Time, random *rand.Rand) string {
	day, id := ran.AddDate(0, 0, -1-random.IntN(7)), random.IntN(5_000_000)
	return os.Expand(sql, func(name string) string {
		switch name {
		case "table":
			return t.sqlName()
		case "day":
			return day.Format(time.DateOnly)
		case "month":
			return day.Format("2006-01")
		case "id":
			return strconv.Itoa(id)
		case "token":
			return fmt.Sprintf("%016x", random.Uint64())
		case "country":
			return countries[random.IntN(len(countries))]
		}
		return "$" + name
	})
}
