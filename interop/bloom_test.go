package interop

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// bytesReadBy is what the process reads, per query, while DuckDB runs some on folders, by name, whose footers it has cached.
func bytesReadBy(t *testing.T, tables map[string]string, queries []string) float64 {
	counter := func() (bytes float64) {
		io, err := os.ReadFile("/proc/self/io")
		if err == nil {
			_, err = fmt.Sscanf(string(io), "rchar: %f", &bytes)
		}
		if err != nil {
			t.Fatal(err)
		}
		return bytes
	}
	db := openDuck(t)
	db.exec("SET parquet_metadata_cache = true; SET enable_external_file_cache = false")
	for name, folder := range tables {
		db.exec("CREATE VIEW %s AS FROM %s", name, parquetIn(folder))
	}
	db.exec("%s", queries[0])
	before := counter()
	for _, query := range queries {
		db.exec("%s", query)
	}
	return (counter() - before) / float64(len(queries))
}

func TestBloomFiltersSaveWhatDuckDBReads(t *testing.T) {
	dir := t.TempDir()
	source, indexed := filepath.Join(dir, "logs"), filepath.Join(dir, "indexed")
	db := openDuck(t)
	db.exec(`COPY (SELECT i AS ts, (hash(i) >> 1)::BIGINT AS trace, md5(i::VARCHAR) AS body FROM range(1000000) t(i))
		TO '%s' (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 20480, FILE_SIZE_BYTES '1GB')`, source)
	var lookups []string
	for i := range 40 {
		lookups = append(lookups, "SELECT max(body) FROM logs WHERE trace = "+db.text("SELECT hash(%d::BIGINT) >> 1", i*24_989))
	}
	log := filepath.Join(dir, "log.sql")
	if err := os.WriteFile(log, []byte(strings.Join(lookups, ";\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	result := floorplanJSON[struct {
		Tables []struct {
			Indexes []string
			Bytes   float64 `json:"bytes_per_query_after"`
			Filters []struct {
				Bytes float64 `json:"read_bytes_per_query"`
			} `json:"bloom_filters"`
		}
		Measured struct {
			Bytes   float64 `json:"bytes_per_query"`
			Filters float64 `json:"bloom_bytes_per_query"`
		}
	}](t, "optimize", source, "--queries", log, "--engine", "duckdb", "--layout", "sort(ts)", "--row-group-rows", "20480", "--to", indexed)
	if indexes := result.Tables[0].Indexes; !slices.Equal(indexes, []string{"trace"}) {
		t.Fatalf("the indexes are %q", indexes)
	}
	predicted, measured := result.Tables[0].Bytes+result.Tables[0].Filters[0].Bytes, result.Measured.Bytes+result.Measured.Filters
	without, with := bytesReadBy(t, map[string]string{"logs": source}, lookups), bytesReadBy(t, map[string]string{"logs": indexed}, lookups)
	t.Logf("DuckDB read %.0f bytes a query and then %.0f; predicted %.0f, measured %.0f", without, with, predicted, measured)
	if with > without/2 {
		t.Error("the filters do not halve what DuckDB reads")
	}
	for name, figure := range map[string]float64{"predicted": predicted, "measured": measured} {
		if math.Abs(figure/with-1) > 0.1 {
			t.Errorf("the %s bytes are more than 10%% from DuckDB's", name)
		}
	}
}
