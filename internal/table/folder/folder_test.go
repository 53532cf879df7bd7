package folder_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"floorplan/internal/apply"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
	"floorplan/internal/table/tabletest"
	"floorplan/internal/value"
)

var must = tabletest.Must

// lake makes files below a new folder: 40 rows in each, or the text that follows a space.
func lake(t testing.TB, files ...string) string {
	root := t.TempDir()
	rows := make([]tabletest.Row, 40)
	for i := range rows {
		rows[i] = tabletest.Row{ID: int64(i), Value: int64(i % 3)}
	}
	parquet := tabletest.Parquet(t, rows)
	for _, file := range files {
		name, text, isText := strings.Cut(file, " ")
		data := parquet
		if isText {
			data = []byte(text)
		}
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(root, name), data, 0o666))
	}
	return root
}

func snapshotAt(t testing.TB, location string) *table.Snapshot {
	t.Helper()
	snapshot, err := folder.Open(storage.Disk{}, location).Snapshot(t.Context())
	must(t, err)
	return snapshot
}

func pathsIn(root string, snapshot *table.Snapshot) string {
	var paths []string
	for _, file := range snapshot.Files {
		path, _ := storage.Below(root, file.Location)
		if run := table.RunOf(path); run != "" {
			path = strings.Replace(path, run, "RUN", 1)
		}
		paths = append(paths, path)
	}
	return strings.Join(paths, " ")
}

func TestWhatALocationNames(t *testing.T) {
	root := lake(t, "t/a.parquet", "t/b.PARQ", "t/000000_0", "t/sub/c.parquet", "t/_k=1/d.parquet", "t/a.parquet.bak",
		"t/_temporary/e.parquet", "t/.f.parquet", "t/_SUCCESS ", "t/README text", "odd[1]/g.parquet")
	for location, want := range map[string]string{
		"t":               "t: t/000000_0 t/a.parquet t/b.PARQ t/_k=1/d.parquet t/sub/c.parquet",
		"t/a.parquet":     "a: t/a.parquet",
		"t/*.parquet":     "t: t/a.parquet",
		"t/**/*.parquet":  "t: t/a.parquet t/_k=1/d.parquet t/sub/c.parquet",
		"t/s?b":           "t: t/sub/c.parquet",
		"t/a.parquet.bak": "a.parquet.bak: t/a.parquet.bak",
		"odd[1]":          "odd[1]: odd[1]/g.parquet",
	} {
		snapshot := snapshotAt(t, storage.Join(root, location))
		if got := snapshot.Name + ": " + pathsIn(root, snapshot); got != want {
			t.Errorf("%s names %s, want %s", location, got, want)
		}
	}
}

func TestRefusedFolders(t *testing.T) {
	for file, want := range map[string]string{
		"cut.parquet PAR1 and no more":      "cut.parquet",
		"empty.parquet ":                    "too short",
		"orders/_delta_log/0.json {}":       "Delta table",
		"metadata/v1.metadata.json {}":      "Iceberg table",
		"_spark_metadata/0 v1":              "Spark stream",
		table.OwnFolder + "/incomplete run": "not finished",
	} {
		_, err := folder.Open(storage.Disk{}, lake(t, "a.parquet", file)).Snapshot(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("beside %s: got %v, want %q", file, err, want)
		}
	}
}

func TestPartitionTypes(t *testing.T) {
	for texts, want := range map[string]string{
		"01|-2|" + folder.NullText:        "int64: -2 1 NULL",
		"1|2.5":                           "float64: 1 2.5",
		"2026-01-31|NULL":                 "date: 2026-01-31 NULL",
		"2026-01-31|2026-02-01%2012%3A30": "timestamp: 2026-01-31 00:00:00 2026-02-01 12:30:00",
		"1|1e5":                           "string: 1 1e5",
		"2026-02-30|99999999999999999999": "string: 2026-02-30 99999999999999999999",
		"100%|a%2Fb+c|" + folder.NullText: "string: 100% NULL a/b+c",
	} {
		var files []string
		for text := range strings.SplitSeq(texts, "|") {
			files = append(files, "k="+text+"/a.parquet")
		}
		snapshot := snapshotAt(t, lake(t, files...))
		got := snapshot.Schema[2].Type.String() + ":"
		for _, file := range snapshot.Files {
			if v := file.Constants[2]; v == value.Null {
				got += " NULL"
			} else {
				got += " " + snapshot.Schema[2].Type.Format(v)
			}
		}
		if got != want {
			t.Errorf("%s reads as %s, want %s", texts, got, want)
		}
	}
}

func TestNamesInTheDestination(t *testing.T) {
	const first, second = "part-00000-000000-RUN", "part-00000-000001-RUN"
	for _, c := range []struct {
		files, layout string
		own           bool
		want          string
	}{
		{"a.parquet", "sort(value)", false, first + ".parquet " + second + ".parquet"},
		{"k=1/data_0.parquet", "sort(value)", false, "k=1/data_0.parquet"},
		{"k=1/day.parquet k=2/day.parquet", "sort(value)", false, "k=1/day.parquet k=2/day.parquet"},
		{"k=1/data_0.parquet", "bucket(2, id)", false, "would then double its rows"},
		{"a.parquet", "bucket(2, id) ", false, first + "_00000.c000.parquet " + second + "_00001.c000.parquet"},
		{"a.parquet", "partition(range(id, 20)) none", false, first + ".parquet " + second + ".parquet"},
		{"k=1/a.parquet", "partition(range(id, 20)) none", true, "k=1/id_range=0/" + first + ".parquet k=1/id_range=20/" + second + ".parquet"},
		{"a.parquet", "partition(value) none", true, "value_value=0/" + first + ".parquet value_value=1/" + second + ".parquet value_value=2/part-00000-000002-RUN.parquet"},
		{"k=1/a.parquet", "partition(k) none", true, "k=1/" + first + ".parquet k=1/" + second + ".parquet"},
	} {
		job := tabletest.JobFor(t, snapshotAt(t, lake(t, strings.Fields(c.files)...)), c.layout)
		job.To, job.Plan.Folders = filepath.Join(t.TempDir(), "new"), c.own
		_, err := apply.Run(t.Context(), job)
		got := fmt.Sprint(err)
		if err == nil {
			got = pathsIn(job.To, snapshotAt(t, job.To))
		}
		if got != c.want && (err == nil || !strings.Contains(got, c.want)) {
			t.Errorf("%s as %s gave %s, want %s", c.files, c.layout, got, c.want)
		}
	}
}

func carryAll(t *testing.T, root, to string, meanwhile func()) error {
	replacement, err := snapshotAt(t, root).Begin(t.Context(), table.Intent{To: to})
	must(t, err)
	_, err = replacement.Scratch(t.Context())
	must(t, err)
	meanwhile()
	return errors.Join(replacement.Commit(t.Context(), table.Change{}), replacement.Close(t.Context()))
}

func TestRefusedRewrites(t *testing.T) {
	root := lake(t, "t/a/part-1.parquet", "t/b.parquet", "t/notes.txt text", "odd/a.parquet", "odd/b.parquet-00000-of-00001",
		"delta/_delta_log/0.json {}", "delta/k=1/a.parquet", "ice/metadata/v1.metadata.json {}", "ice/data/k=1/a.parquet")
	for _, c := range []struct{ source, to, want string }{
		{"t", "t/_new", "within the table"},
		{"t/**/part-*.parquet", "t/new", "within the table"},
		{"t/*/part-*.parquet", "t/new", "within the table"},
		{"t/*.parquet", "t/new", "<nil>"},
		{"t/b.parquet", "t/new", "<nil>"},
		{"t/a*/*.parquet", "t/new", "<nil>"},
		{"t", "new", "<nil>"},
		{"odd", "new", "00001 is Parquet"},
		{"delta/k=1", "new", "deleted rows"},
		{"delta/*/*.parquet", "new", "deleted rows"},
		{"delta/k=1/a.parquet", "new", "<nil>"},
		{"ice/data/k=1", "new", "deleted rows"},
	} {
		_, err := snapshotAt(t, storage.Join(root, c.source)).Begin(t.Context(), table.Intent{To: storage.Join(root, c.to)})
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s to %s: got %v, want %q", c.source, c.to, err, c.want)
		}
	}
}

func TestOverwritingACarriedFileSparesTheOld(t *testing.T) {
	root, to := lake(t, "a.parquet"), t.TempDir()
	before := snapshotAt(t, root).Version
	must(t, carryAll(t, root, to, func() {}))
	must(t, os.WriteFile(filepath.Join(to, "a.parquet"), []byte("new"), 0o666))
	if snapshotAt(t, root).Version != before {
		t.Error("the old folder changed")
	}
}

func TestChangesBeforePublishing(t *testing.T) {
	root, parent := lake(t, "a.parquet"), t.TempDir()
	to := filepath.Join(parent, "new")
	write := func(path string) func() {
		return func() { must(t, storage.Disk{}.Put(t.Context(), path, []byte("PAR1"))) }
	}
	if err := carryAll(t, root, to, write(filepath.Join(to, "theirs"))); err == nil || !strings.Contains(err.Error(), "filled") {
		t.Errorf("with a destination that was filled meanwhile: %v", err)
	}
	if err := carryAll(t, root, to+"er", write(filepath.Join(root, "half.parquet"))); !errors.Is(err, table.ErrConflict) {
		t.Errorf("with a file that is still being written: %v", err)
	}
	left, _ := filepath.Glob(filepath.Join(parent, "*", "*"))
	if !slices.Equal(left, []string{filepath.Join(to, "theirs")}) {
		t.Errorf("left %v", left)
	}
}

func BenchmarkSnapshotOf10000Files(b *testing.B) {
	files := make([]string, 10_000)
	for i := range files {
		files[i] = fmt.Sprintf("day=%d/%d.parquet", i/10, i)
	}
	root := lake(b, files...)
	for b.Loop() {
		snapshotAt(b, root)
	}
}

func TestACopyIsNoMoreOpenThanItsSource(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file has no mode of its own there")
	}
	root := lake(t, "k=1/a.parquet", "k=1/b.parquet", "k=2/c.parquet")
	for path, mode := range map[string]os.FileMode{"": 0o700, "/k=1": 0o700, "/k=1/a.parquet": 0o604, "/k=1/b.parquet": 0o660, "/k=2/c.parquet": 0o600} {
		must(t, os.Chmod(root+path, mode))
	}
	job := tabletest.JobFor(t, snapshotAt(t, root), "sort(value)")
	job.To, job.Groups = filepath.Join(t.TempDir(), "new"), []apply.Group{{Files: job.Snapshot.Files[:2], Layout: job.Plan.Layout}}
	_, err := apply.Run(t.Context(), job)
	must(t, err)
	locations := []string{job.To, job.To + "/k=1"}
	for _, file := range snapshotAt(t, job.To).Files {
		locations = append(locations, file.Location)
	}
	for _, location := range locations {
		if info, err := os.Stat(location); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("%s is open to others: %v (%v)", location, info, err)
		}
	}
}

func TestANewPartitionLevelLeavesItsParentClosed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a folder has no mode of its own there")
	}
	root := lake(t, "k=1/a.parquet")
	must(t, os.Chmod(root+"/k=1", 0o700))
	job := tabletest.JobFor(t, snapshotAt(t, root), "partition(range(id, 10)) sort(value)")
	job.To, job.Repartition = filepath.Join(t.TempDir(), "new"), true
	_, err := apply.Run(t.Context(), job)
	must(t, err)
	nested, _ := filepath.Glob(job.To + "/k=1/*=*/*.parquet")
	if info, err := os.Stat(job.To + "/k=1"); err != nil || info.Mode().Perm() != 0o700 || len(nested) == 0 {
		t.Errorf("the folder is %v (%v), and holds %v", info, err, nested)
	}
}
