package interop

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// icebergLake is a catalog that pyiceberg and floorplan share.
type icebergLake struct {
	session
	catalog string
}

func openIcebergLake(t testing.TB, catalog, warehouse string) icebergLake {
	t.Helper()
	lake := icebergLake{startSession(t, "FLOORPLAN_PYICEBERG_PYTHON", "numbered.py", "iceberg.py"), catalog}
	lake.run(t, "connect(%q, %q)", catalog, warehouse)
	return lake
}

func sqliteCatalog(t testing.TB) string {
	return "sqlite:///" + filepath.Join(t.TempDir(), "catalog.db")
}

func icebergOnDisk(t testing.TB) icebergLake {
	return openIcebergLake(t, sqliteCatalog(t), "file://"+t.TempDir())
}

// rewrite applies a layout in place, and checks that pyiceberg reads the same rows.
func (l icebergLake) rewrite(t *testing.T, name, layout string, flags ...string) {
	t.Helper()
	l.run(t, "before = rows()")
	floorplan(t, append([]string{"apply", "db." + name, "--catalog", l.catalog, "--in-place", "--layout", layout}, flags...)...)
	l.expect(t, "rows() == before, table().current_snapshot().summary.operation.value", "True replace")
}

// refused runs a command that must fail with some words.
func refused(t *testing.T, words string, args ...string) {
	t.Helper()
	if said, err := exec.Command(binary, args...).CombinedOutput(); err == nil || !strings.Contains(string(said), words) {
		t.Errorf("%q ended with %v and said %q, want a refusal with %q", args, err, said, words)
	}
}

// rewriteAndUndo takes an evolved table of every type through a rewrite, an append and an undo.
func (l icebergLake) rewriteAndUndo(t *testing.T, name, formatVersion string) {
	l.run(t, "create(%q, every_type(0, 1).schema, ['region'], **{'format-version': %q})", name, formatVersion)
	l.run(t, "for first in (0, 300): table().append(every_type(first, 300))")
	l.run(t, "answers = [matches(f) for f in FILTERS]")
	l.run(t, "evolve('flag'); append_again(50); sizes = sorted(f.file_size_in_bytes for f in files())")
	l.rewrite(t, name, "sort(small, link)")
	l.expect(t, "len(files()), [field.source_id for field in table().sort_order().fields]", "4 [3, 12]")
	l.expect(t, "{f.sort_order_id for f in files()}", "{1}")
	l.expect(t, "[f for f, answer in zip(FILTERS, answers) if matches(f.replace('url', 'link')) != answer or not answer]", "[]")

	l.run(t, "rewritten = {f.file_path for f in files()}; append_again(20); before = rows()")
	l.run(t, "sizes += [f.file_size_in_bytes for f in files() if f.file_path not in rewritten]")
	floorplan(t, "undo", "db."+name, "--catalog", l.catalog)
	l.expect(t, "rows() == before, sorted(sizes) == sorted(f.file_size_in_bytes for f in files()), table().sort_order().is_unsorted", "True True True")
}

func TestIcebergOnDisk(t *testing.T) {
	lake := icebergOnDisk(t)
	for _, version := range []string{"1", "2"} {
		t.Run("format version "+version, func(t *testing.T) { lake.rewriteAndUndo(t, "v"+version, version) })
	}

	t.Run("a new partition spec", func(t *testing.T) {
		lake.run(t, "create('spec', every_type(0, 1).schema); table().append(every_type(0, 600))")
		refused(t, "--repartition", "apply", "db.spec", "--catalog", lake.catalog, "--in-place", "--layout", "bucket(4, small)")
		lake.rewrite(t, "spec", "partition(day(at)) zorder(id, price)")
		lake.expect(t, "len(files()), table().spec().is_unpartitioned(), table().sort_order().is_unsorted", "6 True True")

		lake.run(t, "filters = ['small is null', 'at is null', \"at < '1969-12-31T00:00:00'\"] + [f'small = {n}' for n in every_type(0, 600)['small'].drop_null()[:8]]")
		lake.run(t, "answers = [matches(f) for f in filters]")
		lake.rewrite(t, "spec", "partition(day(at)) bucket(4, small)", "--repartition")
		lake.expect(t, "[str(field.transform) for field in table().spec().fields]", "['day', 'bucket[4]']")
		lake.expect(t, "[matches(f) for f in filters] == answers, len({f.partition[1] for f in files(filters[-1])})", "True 1")

		floorplan(t, "undo", "db.spec", "--catalog", lake.catalog)
		floorplan(t, "undo", "db.spec", "--catalog", lake.catalog)
		lake.expect(t, "rows() == before, len(files()), table().spec().is_unpartitioned()", "True 1 True")
	})

	t.Run("files of an older spec", func(t *testing.T) {
		lake.run(t, "create('specs', every_type(0, 1).schema, ['price', 'flag']); table().append(every_type(0, 4))")
		lake.run(t, "with table().update_spec() as spec: spec.remove_field('price').remove_field('flag').add_identity('day')")
		lake.run(t, "table().append(every_type(10, 100))")
		lake.rewrite(t, "specs", "hilbert(id, small)")
		lake.expect(t, "sorted({f.spec_id for f in files()})", "[1, 2]")
	})

	t.Run("imported files without field ids", func(t *testing.T) {
		imported := filepath.Join(t.TempDir(), "imported.parquet")
		lake.run(t, "data = every_type(0, 200); create('imported', data.schema); pq.write_table(data, %[1]q); table().add_files([%[1]q])", imported)
		lake.run(t, "evolve('fresh')")
		lake.rewrite(t, "imported", "sort(link)")
		lake.run(t, "append_again(10)")
		lake.rewrite(t, "imported", "sort(id)")
	})

	t.Run("a copy of files from before columns were widened", func(t *testing.T) {
		copied := filepath.Join(t.TempDir(), "copy")
		lake.run(t, "create('narrow', every_type(0, 1).schema); table().append(every_type(0, 50)); evolve('fresh')")
		floorplan(t, "apply", "db.narrow", "--catalog", lake.catalog, "--to", copied, "--layout", "sort(id)")
		lake.run(t, "numbers = ['small', 'price']; copy = pq.read_table(%q)", copied)
		lake.expect(t, "copy.select(numbers) == table().scan().to_arrow().sort_by('id').select(numbers), copy['ratio'].type", "True double")
	})

	t.Run("a metadata file", func(t *testing.T) {
		lake.run(t, "create('file', numbered([]).schema, ['part']); append(0, 90); delete(0, 10)")
		file, copied := lake.run(t, "print(table().metadata_location)"), filepath.Join(t.TempDir(), "copy")
		refused(t, "--catalog", "apply", file, "--in-place", "--layout", "sort(key)")
		refused(t, "Iceberg table", "apply", lake.run(t, "print(table().location())"), "--to", copied, "--layout", "none")
		floorplan(t, "apply", file, "--to", copied, "--layout", "sort(key)")
		lake.expect(t, fmt.Sprintf("pq.read_table(%q).sort_by('id') == numbered(range(10, 90))", copied), "True")
	})
}

func TestIcebergBucketsCountBeforeAndAfter(t *testing.T) {
	lake := icebergOnDisk(t)
	lake.run(t, "create('events', numbered([]).schema); append(0, 80000)")
	lake.rewrite(t, "events", "bucket(8, key)", "--repartition")
	var log strings.Builder
	for i := range 60 {
		fmt.Fprintf(&log, "SELECT * FROM events WHERE key IN (%d, %d);\n", 13*i, 500+7*i)
	}
	path := filepath.Join(t.TempDir(), "log.sql")
	if err := os.WriteFile(path, []byte(log.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	type reading struct {
		Files    float64 `json:"files_per_query"`
		Measured struct {
			Bytes float64 `json:"bytes_per_query"`
		}
		Tables []struct {
			After float64 `json:"bytes_per_query_after"`
		}
	}
	ask := func(args ...string) reading {
		return floorplanJSON[reading](t, append(args, "db.events", "--catalog", lake.catalog, "--queries", path)...)
	}
	lake.run(t, "planned = sum(len(files(f'key in ({13 * i}, {500 + 7 * i})')) for i in range(60))")
	lake.expect(t, "planned", fmt.Sprintf("%.0f", 60*ask("measure").Files))

	optimize := func(when string, flags ...string) {
		result := ask(append([]string{"optimize", "--layout", "sort(id)", "--row-group-rows", "1000"}, flags...)...)
		if predicted := result.Tables[0].After; math.Abs(predicted/result.Measured.Bytes-1) > 0.1 {
			t.Errorf("%s, a query was predicted to read %.0f bytes, and reads %.0f", when, predicted, result.Measured.Bytes)
		}
	}
	optimize("in a copy", "--to", filepath.Join(t.TempDir(), "copy"))
	optimize("in place", "--in-place")
	refused(t, "lose the buckets", "maintain", "db.events", "--catalog", lake.catalog, "--queries", path, "--to", filepath.Join(t.TempDir(), "copy"))
	lake.run(t, "with table().update_spec() as spec: spec.remove_field(table().spec().fields[0].name)")
	optimize("once the spec has no buckets", "--in-place")
}

func TestIcebergOnS3(t *testing.T) {
	server := startSeaweed(t)
	t.Run("SQL catalog", func(t *testing.T) {
		openIcebergLake(t, sqliteCatalog(t), server.bucket).rewriteAndUndo(t, "events", "2")
	})
	t.Run("REST catalog", func(t *testing.T) {
		if !server.send(http.MethodPost, "/", `{"name": "warehouse"}`, "X-Amz-Target", "S3Tables.CreateTableBucket", "Content-Type", "application/x-amz-json-1.1") {
			t.Fatal("SeaweedFS made no table bucket")
		}
		openIcebergLake(t, server.catalog, "").rewriteAndUndo(t, "events", "2")
	})
}
