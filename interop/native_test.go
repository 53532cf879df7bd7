package interop

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type nativeAdvice struct {
	Tables []struct {
		Before   float64 `json:"bytes_per_query_before"`
		After    float64 `json:"bytes_per_query_after"`
		Findings []nativeFinding
		Native   struct {
			Layout, SQL string
			Bytes       float64 `json:"bytes_per_query"`
			Only        string  `json:"only_way_because"`
		}
	}
}

type nativeFinding struct{ Code, Cure string }

func (a nativeAdvice) expectCure(t *testing.T, code, words string) {
	t.Helper()
	if found := a.Tables[0].Findings; !slices.ContainsFunc(found, func(f nativeFinding) bool { return f.Code == code && strings.Contains(f.Cure, words) }) {
		t.Errorf("no %s finding has a cure with %s: %+v", code, words, found)
	}
}

// lookupLog asks for narrow ranges of the columns of testdata/wide.py.
func lookupLog(t *testing.T, name string) string {
	var log strings.Builder
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		fmt.Fprintf(&log, "SELECT sum(c1) FROM %s WHERE late BETWEEN %[2]d AND %[2]d + 9;\n", name, random.IntN(1000))
		fmt.Fprintf(&log, "SELECT sum(c1) FROM %s WHERE url = 'https://example.com/a/rather/long/prefix/%04d';\n", name, random.IntN(1000))
	}
	file := filepath.Join(t.TempDir(), "log.sql")
	if err := os.WriteFile(file, []byte(log.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAManagedDeltaTableGetsItsEnginesStatement(t *testing.T) {
	t.Parallel()
	lake, folder := startSession(t, "FLOORPLAN_DELTALAKE_PYTHON", "wide.py"), filepath.Join(t.TempDir(), "visits")
	lake.run(t, "from deltalake import write_deltalake\nfor seed in range(3): write_deltalake(%q, wide(seed), mode='append')", folder)
	managed := `{"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": ["catalogManaged"],` +
		` "writerFeatures": ["catalogManaged", "clustering", "domainMetadata", "rowTracking"]}}`
	if err := os.WriteFile(filepath.Join(folder, "_delta_log", "00000000000000000003.json"), []byte(managed), 0o600); err != nil {
		t.Fatal(err)
	}
	before, _ := filepath.Glob(folder + "/*/*")
	args := []string{folder, "--name", "main.web.visits", "--queries", lookupLog(t, "main.web.visits"), "--row-group-rows", "1000"}

	advice := floorplanJSON[nativeAdvice](t, append([]string{"advise"}, args...)...)
	native := advice.Tables[0].Native
	if !strings.Contains(native.Only, "catalogManaged") || native.Bytes*2 > advice.Tables[0].Before {
		t.Errorf("the advice is %+v", advice)
	}
	for _, words := range []string{
		"'delta.dataSkippingStatsColumns' = '`url`, `c1`", "ALTER TABLE `main`.`web`.`visits` CLUSTER BY (", "OPTIMIZE `main`.`web`.`visits` FULL;",
	} {
		if !strings.Contains(native.SQL, words) {
			t.Errorf("%s is not in\n%s", words, native.SQL)
		}
	}
	advice.expectCure(t, "missing_statistics", "delta.dataSkippingStatsColumns")
	refused(t, "OPTIMIZE `main`.`web`.`visits` FULL;", append([]string{"optimize", "--in-place"}, args...)...)
	if after, _ := filepath.Glob(folder + "/*/*"); !slices.Equal(before, after) {
		t.Errorf("the table had %v and has %v", before, after)
	}
}

func TestIcebergIsAdvisedAndOptimized(t *testing.T) {
	t.Parallel()
	lake := icebergOnDisk(t)
	lake.run(t, "exec(open('testdata/wide.py').read()); create('visits', wide(0).schema)\nfor seed in range(3): table().append(wide(seed))")
	args := []string{"db.visits", "--catalog", lake.catalog, "--queries", lookupLog(t, "lake.db.visits")}

	advice := floorplanJSON[nativeAdvice](t, append([]string{"optimize", "--in-place", "--row-group-rows", "1000"}, args...)...)
	advice.expectCure(t, "truncated_statistics", "'write.metadata.metrics.column.url' = 'full'")
	got := advice.Tables[0]
	if !strings.Contains(got.Native.SQL, "CALL system.rewrite_data_files(table => '`db`.`visits`'") || got.Native.Only != "" {
		t.Errorf("the statement is %+v", got.Native)
	}
	measured := floorplanJSON[struct {
		Bytes float64 `json:"bytes_per_query"`
	}](t, append([]string{"measure"}, args...)...).Bytes
	if measured*2 > got.Before || measured > 1.5*got.After {
		t.Errorf("a query read %g, was to read %g, and reads %g", got.Before, got.After, measured)
	}
	lake.expect(t, "pa.concat_tables(map(wide, range(3))).sort_by('c1').equals(read().sort_by('c1'))", "True")
}
