package workload

import (
	"slices"
	"strings"
	"testing"

	"floorplan/internal/sql/lex"
	"floorplan/internal/workload/workloadtest"
)

const where = "SELECT 1 FROM t WHERE "

func TestConditionsInEveryDialect(t *testing.T) {
	for _, d := range dialects {
		check(t, d, where, filters, `
			n = 5 AND s <> 'it' ==> n = 5 AND (s < 'it' OR s > 'it')
			5 < n AND -7 >= id ==> n > 5 AND id <= -7
			n BETWEEN 1 AND 2 + 3 * 4 ==> n >= 1 AND n <= 14
			n NOT BETWEEN 1 AND 5 ==> (n < 1 OR n > 5)
			n IN (3, 1, NULL) ==> (n = 1 OR n = 3)
			n NOT IN (3, NULL) ==> false
			n = NULL ==> false
			NOT (n > 5 OR s IS NULL) ==> n <= 5 AND s IS NOT NULL
			NOT (n > 5 AND mystery(s) = 1) ==> true
			n = 1 OR id < n ==> true
			(n = 1 AND id < n) OR s = 'a' ==> (n = 1 OR s = 'a')
			n IS DISTINCT FROM 4 ==> (n < 4 OR n > 4 OR n IS NULL)
			n IS NOT DISTINCT FROM NULL ==> n IS NULL
			ok ==> ok = true
			n > 2.5 AND id < 2.5 ==> n > 2 AND id <= 2
			n = 2.5 ==> false
			price >= 1.005 ==> price > 1.00
			s LIKE 'ab%' ==> s >= 'ab' AND s < 'ac'
			s LIKE 'ab_d' ==> s >= 'ab' AND s < 'ac'
			s NOT LIKE 'ab%' ==> (s < 'ab' OR s >= 'ac')
			s NOT LIKE 'ab%d' ==> true
			s LIKE '%b' ==> true [blind s LIKE ?: true]
			d >= '2026-01-02' AND ts < DATE '2026-02-01' ==> d >= '2026-01-02' AND ts < '2026-02-01'
			d < TIMESTAMP '2026-01-02 12:00:00' ==> d <= '2026-01-02'
			d IN (DATE '2026-01-02', DATE '2026-01-05') ==> (d = '2026-01-02' OR d = '2026-01-05')
			CAST(ts AS DATE) = DATE '2026-01-31' ==> ts >= '2026-01-31' AND ts < '2026-02-01'
			EXTRACT(YEAR FROM ts) > 2025 ==> ts >= '2026-01-01'
			d > CURRENT_DATE ==> d > '2026-03-31'
			lower(s) = 'a' ==> true [blind lower(s) = ?: true]
			n + 1 = 5 ==> true [blind n + ? = ?: n = 4]
			1 = 1 AND ('all' = 'all' OR n = 1) AND ('x' = 'all' OR id = 2) ==> id = 2
			(n, s) IN ((1, 'a'), (2, 'b')) ==> (n = 1 AND s = 'a' OR n = 2 AND s = 'b')
			t.geo.city = 'Oslo' ==> geo.city = 'Oslo'
			n = ? AND ts >= ? AND ts < ? ==> true [unbound n 1 false false] [unbound ts 0 true true]
			n IN (:a, :b) AND d > '{{ ds }}' ==> true [unbound n 2 false false] [unbound d 0 true false]`)
	}
}

func TestDuckDBConditions(t *testing.T) {
	check(t, lex.DuckDB, where, filters, `
		price BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 ==> price >= 0.05 AND price <= 0.07
		n > (SELECT 1) ==> true
		f = 0.1 ==> f = '0.10000000149011612'::DOUBLE
		f = 1e-1 ==> f = '0.1'::DOUBLE
		n = '7' AND id = '7.4' ==> n = 7
		n > 7 / 2 ==> n > 3
		ok IS NOT TRUE ==> (ok < true OR ok > true OR ok IS NULL)
		ts >= now() - INTERVAL 1 MONTH ==> ts >= '2026-02-28 10:30:00'
		ts >= current_date - INTERVAL '1 day 2 hours' ==> ts >= '2026-03-29 22:00:00'
		d = today() - 7 ==> d = '2026-03-24'
		ts > TIMESTAMPTZ '2026-01-01 00:00:00+02' ==> ts > '2025-12-31 22:00:00'
		ts > '2026-01-01 00:00:00+02' ==> ts > '2026-01-01'
		date_trunc('month', ts) >= DATE '2026-01-15' ==> ts >= '2026-02-01'
		date_trunc('week', d) = DATE '2026-01-05' ==> d >= '2026-01-05' AND d < '2026-01-12'
		year(ts) IN (2024, 2025) ==> ts >= '2024-01-01' AND ts < '2026-01-01'
		month(ts) = 1 ==> true [blind month(ts) = ?: true]
		strftime(ts, '%Y-%m') = '2026-02' ==> true [blind strftime(ts, ?) = ?: ts >= '2026-02-01' AND ts < '2026-03-01']
		strftime(ts, '%d/%m') = '01/02' ==> true [blind strftime(ts, ?) = ?: true]
		CAST(id AS VARCHAR) = '42' ==> true [blind CAST(id AS VARCHAR) = ?: id = 42]
		CAST(id AS VARCHAR) > '42' ==> true [blind CAST(id AS VARCHAR) > ?: true]
		substr(s, 1, 2) BETWEEN 'ab' AND 'cd' ==> true [blind substr(s, ?, ?) >= ? AND substr(s, ?, ?) <= ?: s >= 'ab' AND s < 'ce']
		date_diff('day', d, DATE '2026-01-10') < 3 ==> true [blind date_diff(?, d, CAST(? AS DATE)) < ?: d >= '2026-01-08']
		s = 5 ==> true [blind s = ?: true]
		s LIKE 'a!%b%' ESCAPE '!' ==> s >= 'a%b' AND s < 'a%c'
		starts_with(s, 'a') AND n = ANY ([1, 2]) AND id IN [3] ==> s >= 'a' AND s < 'b' AND (n = 1 OR n = 2) AND id = 3
		s = $$it's$$ AND "N" = $1 ==> s = 'it''s' [unbound n 1 false false]`)
}

func TestOtherDialectsConditions(t *testing.T) {
	check(t, lex.BigQuery, where, filters, `
		n > (SELECT 1) ==> true [blind n > subquery(): true]
		DATE(ts) >= DATE_SUB(CURRENT_DATE(), INTERVAL 7 DAY) ==> ts >= '2026-03-24'
		DATE(ts, 'Europe/Oslo') = '2026-01-02' ==> ts >= '2026-01-01 23:00:00' AND ts < '2026-01-02 23:00:00'
		TIMESTAMP_TRUNC(ts, WEEK) = TIMESTAMP('2026-01-04') ==> ts >= '2026-01-04' AND ts < '2026-01-11'
		TIMESTAMP_ADD(ts, INTERVAL 1 HOUR) > '2026-01-04' ==> ts > '2026-01-03 23:00:00'
		ts + INTERVAL 1 HOUR > '2026-01-04' ==> true [blind ts + INTERVAL ? HOUR > ?: ts > '2026-01-03 23:00:00']
		DATE_DIFF(CURRENT_DATE(), d, DAY) <= 2 ==> d >= '2026-03-29'
		TIMESTAMP_DIFF(CURRENT_TIMESTAMP(), ts, HOUR) < 2 ==> ts > '2026-03-31 08:30:00'
		FORMAT_TIMESTAMP('%F', ts) > '2026-01-04' ==> ts >= '2026-01-05'
		FORMAT_TIMESTAMP('%Y', ts) > '2025' ==> true [blind format_timestamp(?, ts) > ?: ts >= '2026-01-01']
		SAFE_CAST(ts AS DATE) > '2026-01-04' ==> true [blind TRY_CAST(ts AS DATE) > ?: ts >= '2026-01-05']
		EXTRACT(MONTH FROM ts) = 1 ==> true [blind date_part(MONTH, ts) = ?: true]
		TIMESTAMP_MICROS(id) > '1970-01-02' ==> true [blind timestamp_micros(id) > ?: id > 86400000000]
		JSON_VALUE(s, '$.a') = "b" ==> true [blind json_value(s, ?) = ?: true]
		SEARCH(s, 'b') ==> true [blind search(s, ?): true]
		n IN UNNEST([1, 2]) AND id IN UNNEST(@ids) ==> (n = 1 OR n = 2) [unbound id 1 false false]
		s = FORMAT_DATE('%Y%m%d', PARSE_DATE('%F', '2026-01-31') + 1) ==> s = '20260201'
		NOT f > 1 ==> (f <= '1'::DOUBLE OR f = 'NaN'::DOUBLE)`)
	check(t, lex.Postgres, where, filters, `
		ts::date = '2026-01-31'::date - 1 ==> ts >= '2026-01-30' AND ts < '2026-01-31'
		ts > now() - interval '2' day AND n > 7 / 2 ==> ts > '2026-03-29 10:30:00' AND n > 3
		n = ANY (ARRAY[1, 2]) AND id <> ALL (ARRAY[3]) ==> (n = 1 OR n = 2) AND (id < 3 OR id > 3)
		s LIKE 'a\_b%' AND id = %(id)s ==> s >= 'a_b' AND s < 'a_c' [unbound id 1 false false]
		to_char(d, 'YYYY-MM') = '2026-02' ==> true [blind to_char(d, ?) = ?: d >= '2026-02-01' AND d < '2026-03-01']
		f = 0.1 AND s = E'a\nb' IS NOT NULL ==> f = '0.1'::DOUBLE`)
	check(t, lex.Spark, where, filters, `
		s == "a" AND ´n´ <=> 5L AND !ok ==> s = 'a' AND n = 5 AND (ok < true OR ok > true)
		d >= date_sub(current_date(), 3) AND ts < add_months('2026-01-31', 1) ==> d >= '2026-03-28' AND ts < '2026-02-28'
		ts > current_timestamp() - INTERVAL 1 DAY 30 MINUTES ==> ts > '2026-03-30 10:00:00'
		s RLIKE 'a' AND n = ${n} ==> true [blind regexp_matches(s, ?): true] [unbound n 1 false false]`)
	check(t, lex.Trino, where, filters, `
		d > date_add('day', -1, current_date) ==> d > '2026-03-30'
		ts >= TIMESTAMP '2026-01-01 01:00:00 Europe/Oslo' ==> ts >= '2026-01-01'
		ts >= from_iso8601_timestamp('2026-01-01T00:00:00Z') + INTERVAL '1' HOUR ==> ts >= '2026-01-01 01:00:00'`)
	check(t, lex.Snowflake, where, filters, `
		d > DATEADD(day, -1, CURRENT_DATE()) // yesterday ==> d > '2026-03-30'
		DATE_TRUNC(month, ts) = TO_DATE('2026/02', 'YYYY/MM') ==> ts >= '2026-02-01' AND ts < '2026-03-01'
		s:n::int = 5 ==> true [blind CAST(s[?] AS INTEGER) = ?: true]
		s LIKE ANY ('a%', 'c%') AND s = 'a\'b' ==> s = 'a''b'`)
}

func TestRangesAreInferredOnlyForEnginesThatDo(t *testing.T) {
	log, inferring := read(t, lex.DuckDB, where+"id < n AND geo.zip <= id AND n IN (3, 5) AND price > n"), events
	inferring.InfersRanges = true
	for table, want := range map[*Table]string{&events: "(n = 3 OR n = 5)", &inferring: "(n = 3 OR n = 5) AND id <= 5 AND geo.zip <= 5"} {
		if usage, err := log.Usage(*table); err != nil || filters(usage) != want {
			t.Errorf("got %s, %v; want %s", filters(usage), err, want)
		}
	}
}

func TestBetterFilterIsShownMasked(t *testing.T) {
	blind := use(t, lex.DuckDB, where+"strftime(ts, '%Y') = '2026' AND id::VARCHAR IN ('1', '2')").Scans[0].Blind
	if len(blind) != 2 || blind[0].Better != "ts >= ? AND ts < ?" || blind[1].Better != "id IN (?)" {
		t.Errorf("got %+v", blind)
	}
}

func TestFilterIsExactOrAnError(t *testing.T) {
	for condition, want := range map[string]string{
		"d >= '2026-01-01' AND NOT n IN (1)": "d >= '2026-01-01' AND (n < 1 OR n > 1)",
		"strftime(d, '%Y') > '2025'":         "d >= '2026-01-01'",
		"n = 1 OR lower(s) = 'a'":            "cannot tell which rows meet",
		"s LIKE 'a%b'":                       "cannot tell which rows meet",
		"n = 'many'":                         "cannot tell which rows meet",
		"n = ?":                              "cannot tell which rows meet",
		"prize = 1":                          `did you mean "price"`,
		"n = 1) OR (true":                    "never opened",
		"n IN (SELECT 1)":                    "without subqueries",
		"n = ":                               "not valid",
	} {
		f, err := Filter(condition, events.Schema)
		got := workloadtest.SQL(f, events.Schema)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", condition, got, want)
		}
	}
}

func TestZonesEpochsAndOtherConstants(t *testing.T) {
	check(t, lex.DuckDB, where, filters, `
		ts >= now() AT TIME ZONE 'utc' - INTERVAL '7 days' ==> ts >= '2026-03-24 10:30:00'
		ts >= now() AT TIME ZONE 'Europe/Oslo' ==> ts >= '2026-03-31 12:30:00'
		n >= epoch(now()) - 86400 AND id < extract(epoch FROM TIMESTAMP '1970-01-01 00:00:10.5') ==> n >= 1774866600 AND id <= 10
		ts > epoch_ms(86400000) AND n = epoch_ms(DATE '1970-01-02') ==> ts > '1970-01-02' AND n = 86400000
		d >= greatest(DATE '2026-01-01', current_date - 7) AND n < least(3, 2, 4) ==> d >= '2026-03-24' AND n < 2
		n > fiscal_start(2026) AND id = 1 ==> id = 1 [unread n > fiscal_start(?)]`)
	check(t, lex.Postgres, where, filters, `
		ts > timezone('UTC', now()) - interval '1d 2h' ==> ts > '2026-03-30 08:30:00'
		ts > now() - interval '1 day 01:30:00' AND f > 1::float ==> ts > '2026-03-30 09:00:00' AND f > '1'::DOUBLE
		s::text = 'a'::varchar(10) ==> s = 'a'
		s = 'abc'::varchar(2) ==> true [unread s = CAST(? AS VARCHAR)]`)
	check(t, lex.Trino, where, filters, `
		ts > current_timestamp AT TIME ZONE 'UTC' AND n > to_unixtime(current_date) ==> ts > '2026-03-31 10:30:00' AND n > 1774915200`)
	check(t, lex.Spark, where, filters, `
		n > unix_timestamp() AND ts > to_utc_timestamp('2026-01-01 01:00:00', 'Europe/Oslo') ==> n > 1774953000 AND ts > '2026-01-01'`)
	check(t, lex.Snowflake, where, filters, `
		d > add_months('2026-02-28', 1) AND ts < convert_timezone('Europe/Oslo', 'UTC', '2026-01-01 01:00:00') ==> d > '2026-03-31' AND ts < '2026-01-01'`)
	check(t, lex.BigQuery, where, filters, `
		d BETWEEN DATE_FROM_UNIX_DATE(1) AND LAST_DAY(DATE '2026-02-03', MONTH) ==> d >= '1970-01-02' AND d <= '2026-02-28'`)
}

func TestAFunctionOfAPartitionColumnHidesNothing(t *testing.T) {
	partitioned := Table{Name: "t", Schema: slices.Clone(events.Schema)}
	partitioned.Schema[4].Partition = true
	for condition, want := range map[string]string{
		"strftime(d, '%Y%m%d') = '20260105'": "d >= '2026-01-05' AND d < '2026-01-06'",
		"day(d) = 5":                         "true [unread day(d) = ?]",
	} {
		if usage, err := read(t, lex.DuckDB, where+condition).Usage(partitioned); err != nil || filters(usage) != want {
			t.Errorf("%s: got %s, %v; want %s", condition, filters(usage), err, want)
		}
	}
}
