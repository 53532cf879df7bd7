package advisor_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sqlc-dev/zetajones/parser"

	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/bigquery/synthetic"
)

const (
	gb, tb  = 1e9, 1e12
	columns = "ts TIMESTAMP; day DATE; user_id INT64; seq INT64; shop INT64; country STRING; origin STRING; " +
		"token STRING; price FLOAT64; body JSON; device STRUCT<id INT64>"
	byDay = "PARTITION BY DATE(ts)"
)

// table is two years old and holds 2 TB. Each filter is run 300 times, and billed as a full scan.
func table(clauses string, filters ...string) synthetic.Table {
	t := synthetic.Table{Name: "t", Columns: columns, Clauses: clauses, Bytes: 2 * tb, AgeDays: 730}
	for _, filter := range filters {
		t.Queries = append(t.Queries, synthetic.Query{SQL: "SELECT * FROM $table WHERE " + filter, Count: 300, Share: 1})
	}
	return t
}

func with(t synthetic.Table, change func(*synthetic.Table)) synthetic.Table {
	change(&t)
	return t
}

func read(t testing.TB, tables ...synthetic.Table) *advisor.Exports {
	t.Helper()
	dir := t.TempDir()
	if err := synthetic.Write(dir, tables...); err != nil {
		t.Fatal(err)
	}
	exports, err := advisor.Read(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return exports
}

// report also checks that every statement in it parses.
func report(t *testing.T, exports *advisor.Exports, o advisor.Options) *advisor.Report {
	t.Helper()
	r, err := exports.Advise(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range r.Tables {
		for _, step := range append(a.Steps, advisor.Step{File: "create.sql", Text: a.DDL}) {
			if _, err := parser.ParseScript(step.Text); err != nil && strings.HasSuffix(step.File, ".sql") {
				t.Errorf("%v in %s", err, step.Text)
			}
		}
	}
	return r
}

func advise(t *testing.T, table synthetic.Table) advisor.Advice {
	t.Helper()
	return report(t, read(t, table), advisor.Options{}).Tables[0]
}

func TestTheDecisionTable(t *testing.T) {
	const anHour = "ts >= '$day 10:00:00' AND ts < '$day 11:00:00'"
	for name, c := range map[string]struct {
		table   synthetic.Table
		rule    advisor.Rule
		layout  string
		indexes []string
	}{
		"a flat 5 TiB table, by day and user": {table: synthetic.Events(), rule: advisor.TimeAndID, layout: "partition(day(event_ts)) sort(user_id)"},
		"a range of time":                     {table: table("", "ts >= '$day'"), rule: advisor.TimeRange, layout: "partition(day(ts))"},
		"a date":                              {table: table("", "day = '$day'"), rule: advisor.TimeRange, layout: "partition(day(day))"},
		"parameters":                          {table: table("", "day = @day AND user_id = @user"), rule: advisor.TimeAndID, layout: "partition(day(day)) sort(user_id)"},
		"too few days": {
			table: with(table("", anHour), func(t *synthetic.Table) { t.AgeDays = 40 }), rule: advisor.TimeRange, layout: "partition(hour(ts))",
		},
		"too many days": {
			table: with(table("", "day = '$day'"), func(t *synthetic.Table) { t.AgeDays = 9000 }), rule: advisor.TimeRange, layout: "partition(month(day)) sort(day)",
		},
		"hours of a long history": {table: table("", anHour), rule: advisor.TimeRange, layout: "partition(day(ts)) sort(ts)"},
		"a range of an integer":   {table: table("", "seq BETWEEN $id AND $id + 20000"), rule: advisor.IntegerRange, layout: "partition(range(seq, 5000))"},
		"few values":              {table: table("", "country = '$country'"), rule: advisor.FewValues, layout: "sort(country)"},
		"one id":                  {table: table("", "user_id = $id"), rule: advisor.OneColumn, layout: "sort(user_id)"},
		"several columns, four at most": {
			table: table("", "shop = $id AND origin = '$country' AND user_id = $id AND country = '$country' AND seq = $id",
				"shop = $id AND origin = '$country' AND user_id = $id AND country = '$country'",
				"shop = $id AND origin = '$country' AND user_id = $id", "shop = $id AND origin = '$country'", "shop = $id"),
			rule: advisor.SeveralColumns, layout: "sort(shop, origin, user_id, country)",
		},
		"a row by a string":     {table: table("", "token = '$token'"), rule: advisor.PointLookup, layout: "sort(token)", indexes: []string{"token"}},
		"a row by a JSON value": {table: table("", "JSON_VALUE(body, '$.id') = '$token'"), rule: advisor.PointLookup, layout: "none", indexes: []string{"body"}},
		"a row by a JSON path":  {table: table("", "STRING(body.user.id) = '$token'"), rule: advisor.PointLookup, layout: "none", indexes: []string{"body"}},
		"a string with a date":  {table: table("", "token = '$token' AND day = '$day'"), rule: advisor.TimeAndID, layout: "partition(day(day)) sort(token)"},
		"a small table": {
			table: with(table("", "day = '$day' AND user_id = $id"), func(t *synthetic.Table) { t.Bytes = 2 * gb }), rule: advisor.SmallTable, layout: "none",
		},
		"a small table, queried all day": {
			table: with(table("", "user_id = $id"), func(t *synthetic.Table) { t.Bytes, t.Queries[0].Count = 2*gb, 5000 }), rule: advisor.SmallTable, layout: "sort(user_id)",
		},
		"a float and a nested field": {table: table("", "price = $id AND device.id = $id"), rule: advisor.NoFilters, layout: "none"},
		"either of two columns":      {table: table("", "day = '$day' OR user_id = $id"), rule: advisor.NoFilters, layout: "none"},
		"already right":              {table: table(byDay+" CLUSTER BY user_id", "DATE(ts) = '$day' AND user_id = $id"), rule: advisor.TimeAndID, layout: "none"},
		"ingestion time stays": {
			table: table("PARTITION BY _PARTITIONDATE", "_PARTITIONDATE = '$day' AND user_id = $id", "day = '$day'", "day = '$day'"),
			rule:  advisor.TimeAndID, layout: "partition(day(_PARTITIONTIME)) sort(user_id, day)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := advise(t, c.table)
			if a.Rule != c.rule || a.Layout != c.layout || !slices.Equal(a.Indexes, c.indexes) || a.Basis != advisor.ByRules {
				t.Errorf("got %s, %s and indexes %v, because %v", a.Rule, a.Layout, a.Indexes, a.Reasons)
			}
			if saves := a.BytesPerQueryAfter < a.BytesPerQueryBefore; saves != (c.layout != "none" || c.indexes != nil) {
				t.Errorf("predicted %g after %g", a.BytesPerQueryAfter, a.BytesPerQueryBefore)
			}
		})
	}
}

func TestPredictionsFollowThePartitionsAndTheBillingMinimum(t *testing.T) {
	if a := advise(t, table("", "day = '$day'")); a.BytesPerQueryBefore != 2*tb || math.Abs(a.BytesPerQueryAfter*730/(2*tb)-1) > 0.01 {
		t.Errorf("one day of 730 is predicted at %g of %g", a.BytesPerQueryAfter, a.BytesPerQueryBefore)
	}
	narrow := table("")
	narrow.Queries = []synthetic.Query{{SQL: "SELECT seq FROM $table WHERE user_id = $id", Count: 300, Share: 0.05}}
	if a := advise(t, narrow); a.BytesPerQueryAfter < 10<<20 || a.BytesPerQueryAfter > 12<<20 {
		t.Errorf("two columns of one block are predicted at %g", a.BytesPerQueryAfter)
	}
}

func TestAMergesKeyIsWeighedButItsRewriteIsStillBilled(t *testing.T) {
	merged := table("")
	merged.Queries = []synthetic.Query{{
		SQL: "MERGE $table t USING analytics.stage s ON t.user_id = s.user_id WHEN MATCHED THEN UPDATE SET body = t.body", Count: 300, Share: 2,
	}}
	if a := advise(t, merged); a.Layout != "sort(user_id)" || a.BytesPerQueryAfter < 2*tb {
		t.Errorf("got %s, billed %g", a.Layout, a.BytesPerQueryAfter)
	}
}

func TestAMigrationThatWouldNotRepayGivesWayToAChangeInPlace(t *testing.T) {
	rare := table("")
	rare.Queries = []synthetic.Query{{SQL: "SELECT seq FROM $table WHERE day = '$day' AND user_id = $id", Count: 2, Share: 0.01}}
	if a := advise(t, rare); a.Change != advisor.InPlace || !strings.Contains(a.Reasons[len(a.Reasons)-1].Detail, "to repay") {
		t.Errorf("got %s because %v", a.Layout, a.Reasons)
	}
}

func TestTablesAreRankedByMoneyUnderEitherBilling(t *testing.T) {
	reserved := with(table("", "user_id = $id"), func(t *synthetic.Table) {
		t.Name, t.Bytes, t.Queries[0].SlotMillis = "reserved", 100*gb, 1000*3_600_000
	})
	exports := read(t, table("", "user_id = $id"), reserved)
	for billing, want := range map[advisor.Billing]struct {
		name    string
		dollars float64
	}{
		advisor.AsLogged: {"acme.analytics.reserved", 300 * 1000 * 0.06},
		advisor.OnDemand: {"acme.analytics.t", 300 * 2 * tb / (1 << 40) * 6.25},
	} {
		first := report(t, exports, advisor.Options{Prices: advisor.Prices{Billing: billing}}).Tables[0]
		if first.Name != want.name || math.Abs(first.SavedDollarsPerMonth/want.dollars-1) > 0.01 {
			t.Errorf("%s: %s is first, saving %g", billing, first.Name, first.SavedDollarsPerMonth)
		}
	}
}

func TestAJoinsBillIsSharedOut(t *testing.T) {
	fact, dimension := table(""), with(table(""), func(t *synthetic.Table) { t.Name, t.Bytes = "users", 2*gb })
	fact.Queries = []synthetic.Query{{SQL: "SELECT * FROM $table JOIN analytics.users USING (user_id)", Count: 10, Share: 1.001}}
	r := report(t, read(t, fact, dimension), advisor.Options{})
	if math.Abs(r.Tables[0].BytesPerQueryBefore/(2*tb)-1) > 1e-6 || math.Abs(r.Tables[1].BytesPerQueryBefore/(2*gb)-1) > 1e-6 {
		t.Errorf("got %g and %g", r.Tables[0].BytesPerQueryBefore, r.Tables[1].BytesPerQueryBefore)
	}
}

func BenchmarkTwoThousandTablesAndAMillionJobs(b *testing.B) {
	var tables []synthetic.Table
	for len(tables) < 2000 {
		for _, t := range synthetic.Demo() {
			t.Name, t.Bytes = t.Name+strconv.Itoa(len(tables)), t.Bytes+int64(len(tables))
			for i := range t.Queries {
				t.Queries[i].Count = (500 + i) / len(t.Queries)
			}
			tables = append(tables, t)
		}
	}
	dir := b.TempDir()
	if err := synthetic.Write(dir, tables...); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		exports, err := advisor.Read(b.Context(), dir)
		if err != nil {
			b.Fatal(err)
		}
		r, err := exports.Advise(b.Context(), advisor.Options{})
		if err != nil || r.Queries.Understood != 1_000_000 {
			b.Fatal(r.Queries, err)
		}
	}
}
