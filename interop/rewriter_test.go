package interop

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func startReaders(t testing.TB) session {
	return startSession(t, "FLOORPLAN_POLARS_PYTHON", "readers.py", "usage.py")
}

// rewritten applies a layout, and gives the new folder.
func rewritten(t testing.TB, source, layout string, flags ...string) string {
	t.Helper()
	to := filepath.Join(t.TempDir(), "new")
	floorplan(t, append([]string{"apply", source, "--layout", layout, "--to", to}, flags...)...)
	return to
}

// parquetOf has DuckDB write a query's rows, with more of COPY's options.
func (d duck) parquetOf(query string, options ...string) string {
	path := filepath.Join(d.t.TempDir(), "source.parquet")
	d.exec("COPY (%s) TO '%s' (%s)", query, path, strings.Join(append(options, "FORMAT parquet"), ", "))
	return path
}

func TestEverySampleFileSurvivesARewrite(t *testing.T) {
	readers, samples := startReaders(t), filepath.Join(peer(t, "FLOORPLAN_SAMPLES"), "parquet")
	files, _ := filepath.Glob(samples + "/*.parquet")
	nested, _ := filepath.Glob(samples + "/*/*.parquet")
	if len(files) == 0 {
		t.Fatalf("no samples in %s", samples)
	}
	for _, file := range append(files, nested...) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			to := rewritten(t, file, readers.run(t, "print(first_key(%q))", file), "--row-group-rows", "1000")
			readers.run(t, "assert_same_in_arrow(%q, %q)", file, to)
		})
	}
}

// varied has a column for each encoding that the rewriter can choose.
const varied = `SELECT i AS id, TIMESTAMP '2026-01-01' + INTERVAL (i * 3 + (hash(i) % 3)::INT) SECOND AS seen, (hash(i, 1) % 5)::TINYINT AS few,
	CASE WHEN i % 7 > 0 THEN 'kind ' || floor(-ln((hash(i, 2) % 1000 + 1) / 1000) * 5) END AS skewed, hash(i, 3) AS noise,
	(hash(i, 4) % 4294967296)::UINTEGER AS unsigned, ((hash(i, 5) % 4294967296)::BIGINT - 2147483648)::INTEGER AS wild, hash(i, 6) / 7 AS fraction,
	(fraction / 1e9)::FLOAT AS rough, nullif(i % 3, 0) = 1 AS flag, (wild / 100)::DECIMAL(30, 2) AS total, md5(i::VARCHAR)::UUID AS token,
	md5(i::VARCHAR) AS digest, 'https://example.com/' || md5((i // 50)::VARCHAR) || '/' || lpad(i::VARCHAR, 8, '0') AS link, NULL::INTEGER AS nothing,
	[{'n': j, 'word': skewed} FOR j IN range(i % 4)] AS entries, MAP {'k' || i % 3: few} AS labels FROM range(40000) r(i)`

func TestOtherReadersAgreeOnEveryEncodingAndCodec(t *testing.T) {
	db, readers := openDuck(t), startReaders(t)
	source := db.parquetOf(varied)
	for _, codec := range []string{"zstd", "snappy", "gzip", "lz4", "brotli", "none"} {
		to := rewritten(t, source, "sort(few, id)", "--compression", codec)
		db.sameRows("'"+source+"'", parquetIn(to))
		readers.run(t, "assert_read_back(%q, %q, 'id')", source, to)
		if codec == "snappy" {
			readers.expect(t, fmt.Sprintf("encodings(%q)", to), "DELTA_BINARY_PACKED DELTA_BYTE_ARRAY DELTA_LENGTH_BYTE_ARRAY PLAIN RLE RLE_DICTIONARY")
		}
	}
}

func TestDuckDBSkipsNothingThatMatches(t *testing.T) {
	db := openDuck(t)
	source := db.parquetOf(`SELECT i, CASE i % 4000 WHEN 1 THEN 'nan'::DOUBLE WHEN 2 THEN '-0'::DOUBLE ELSE 3 END AS x,
		'city ' || i % 50 AS city, (i % 90 - 45)::INTEGER AS n, repeat('z', 300) || i % 10 AS long FROM range(20000) r(i)`)
	to := rewritten(t, source, "sort(i)", "--row-group-rows", "2000")
	if filters := db.text("SELECT count(bloom_filter_offset) FROM parquet_metadata('%s/*.parquet') WHERE path_in_schema = 'city'", to); filters != "10" {
		t.Errorf("%s of 10 row groups kept their Bloom filter", filters)
	}
	db.exec("CREATE TABLE source AS FROM '%s'", source)
	for _, filter := range []string{"x != 3", "x > 5", "x <= 0", "city = 'city 7'", "n = -3", "long = repeat('z', 300) || 9"} {
		want := db.text("SELECT count(*) FROM source WHERE %s", filter)
		if got := db.text("SELECT count(*) FROM %s WHERE %s", parquetIn(to), filter); got != want || want == "0" {
			t.Errorf("%s finds %s rows, want %s", filter, got, want)
		}
	}
}

func TestArrowCategoriesKeepTheirOrder(t *testing.T) {
	readers, source := startReaders(t), filepath.Join(t.TempDir(), "source.parquet")
	readers.run(t, "write_categories(%q)", source)
	to := rewritten(t, source, "sort(id)")
	readers.run(t, "assert_same_in_arrow(%q, %q)", source, to)
	readers.expect(t, fmt.Sprintf("read(files(%q))['size'].chunk(0).dictionary.to_pylist()", to), "['low', 'medium', 'high', 'unused']")
}

func TestRewriteStaysWithinItsMemory(t *testing.T) {
	const megabytes = 256
	db, readers := openDuck(t), startReaders(t)
	columns := make([]string, 500)
	for i := range columns {
		columns[i] = fmt.Sprintf("hash(i, %d) AS c%[1]d", i)
	}
	huge := filepath.Join(t.TempDir(), "source.parquet")
	readers.run(t, "write_huge_values(%q, 600)", huge)
	for name, source := range map[string]string{
		"long": db.parquetOf("SELECT hash(i) AS k, i, i % 1000 AS few, 'row ' || i AS text FROM range(15000000) r(i)"),
		"wide": db.parquetOf("SELECT hash(i) AS k, " + strings.Join(columns, ", ") + " FROM range(80000) r(i)"),
		"huge": huge,
	} {
		peak := readers.run(t, "print(peak_megabytes(%q, 'apply', %q, '--layout', 'sort(k)', '--to', %q, '--memory', '%dMiB'))",
			binary, source, filepath.Join(t.TempDir(), "new"), megabytes)
		if n, err := strconv.Atoi(peak); err != nil || n > megabytes*5/4 {
			t.Errorf("the %s table took %s MiB of %d", name, peak, megabytes)
		}
	}
}

// BenchmarkRewrite sorts tables of several kinds, beside DuckDB.
func BenchmarkRewrite(b *testing.B) {
	db := openDuck(b)
	for _, table := range []struct{ name, codec, columns string }{
		{"nested", "zstd", `{'city': 'city ' || hash(i, 1) % 900, 'at': {'x': hash(i, 2) % 100000 / 7, 'y': i / 3}} AS place,
			[{'item': hash(i, j) % 50000, 'note': 'note ' || hash(j, i) % 70} FOR j IN range((hash(i, 3) % 5)::INT)] AS basket, MAP {'k' || i % 5: i % 1000} AS labels`},
		{"nullable", "zstd", `nullif(hash(i, 1) % 4, 0) * i AS a, CASE WHEN hash(i, 2) % 3 = 0 THEN md5(i::VARCHAR) END AS b, nullif(hash(i, 3) % 9, 0) / 3 AS c,
			CASE WHEN hash(i, 4) % 2 = 0 THEN 'kind ' || hash(i, 5) % 200 END AS d, nullif(hash(i, 6) % 3, 0) = 1 AS e`},
		{"snappy", "snappy", `TIMESTAMP '2026-01-01' + INTERVAL (i) SECOND AS seen, md5(i::VARCHAR)::UUID AS token, 'https://example.com/' || hash(i, 1) % 2000000 AS link,
			(hash(i, 2) % 100000 / 100)::DECIMAL(20, 2) AS price, hash(i, 3) / 1e18 AS score`},
	} {
		compression := "COMPRESSION " + table.codec
		source := db.parquetOf("SELECT nullif(hash(i) % 100000, 0) AS k, "+table.columns+" FROM range(4000000) r(i)", compression)
		b.Run(table.name+"/floorplan", func(b *testing.B) {
			for b.Loop() {
				rewritten(b, source, "sort(k)", "--compression", table.codec, "--row-group-rows", "122880", "--skip-check")
			}
		})
		b.Run(table.name+"/duckdb", func(b *testing.B) {
			for b.Loop() {
				db.parquetOf("FROM '"+source+"' ORDER BY k", compression)
			}
		})
	}
}
