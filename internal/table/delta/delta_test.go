package delta

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"floorplan/internal/apply"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/tabletest"
	"floorplan/internal/value"
)

func smallTable(t *testing.T) engine {
	e := newEngine(t, storage.Disk{}, t.TempDir())
	e.Append([]tabletest.Row{{ID: 1, Value: 2, Region: "eu", Shift: "x"}, {ID: 2, Value: 1, Region: "eu", Shift: "x"}})
	return e
}

func (e engine) rewrite(spec string) error {
	_, err := apply.Run(e.t.Context(), tabletest.JobFor(e.t, e.snapshot(), spec))
	return err
}

func (e engine) lastEntry() []action {
	actions, err := e.readActions(e.t.Context(), e.entryLocation(e.state().version))
	must(e.t, err)
	return actions
}

func TestFeaturesAreRefusedByName(t *testing.T) {
	for _, c := range []struct {
		protocol
		named    string
		readable bool
	}{
		{protocol{1, 7, nil, []string{"appendOnly", "rowTracking", "clustering"}}, "clustering, rowTracking", true},
		{protocol{3, 7, []string{"typeWidening"}, []string{"typeWidening"}}, "typeWidening", true},
		{protocol{3, 7, []string{"future"}, []string{"future"}}, "future", false},
		{protocol{1, 8, nil, nil}, "version 8", true},
		{protocol{4, 7, nil, nil}, "version 4", false},
	} {
		e := smallTable(t)
		e.commit(action{Protocol: &c.protocol})
		_, err := e.Snapshot(t.Context())
		if c.readable {
			err = e.rewrite("sort(value)")
		}
		if !errors.Is(err, table.ErrUnsupported) || !strings.Contains(err.Error(), c.named) {
			t.Errorf("%v gave %v", c.protocol, err)
		}
	}
}

func TestACommitChangesNoDataAndFollowsTheLastInTime(t *testing.T) {
	e, future := smallTable(t), time.Now().Add(time.Hour).UnixMilli()
	definition := e.state().metadata
	definition.Configuration = map[string]string{"delta.enableInCommitTimestamps": "true"}
	e.commit(action{CommitInfo: &commitInfo{Operation: "SET", InCommitTimestamp: future}},
		action{Metadata: &definition}, action{Protocol: &protocol{1, 7, nil, []string{inCommitTimestamp}}})
	must(t, e.rewrite("zorder(id, value)"))
	actions := e.lastEntry()
	info := actions[0].CommitInfo
	if info.Operation != "OPTIMIZE" || info.InCommitTimestamp != future+1 || info.Parameters["zOrderBy"] != `["id","value"]` {
		t.Errorf("%+v", info)
	}
	if len(actions) != 3 || actions[1].Remove.DataChange || actions[2].Add.DataChange {
		t.Errorf("%+v", actions)
	}
}

// answerless is a store that loses the answer to a commit, and then cannot find it either.
type answerless struct{ storage.Store }

var errTimeout = errors.New("timeout")

func (s answerless) PutIfAbsent(ctx context.Context, location string, data []byte) error {
	return errors.Join(s.Store.PutIfAbsent(ctx, location, data), errTimeout)
}

func (s answerless) Stat(ctx context.Context, location string) (storage.Object, error) {
	if strings.HasSuffix(location, entryPath(2)) {
		return storage.Object{}, errTimeout
	}
	return s.Store.Stat(ctx, location)
}

func TestAnUnknownOutcomeKeepsItsFiles(t *testing.T) {
	e := smallTable(t)
	if err := (engine{t, Open(answerless{e.store}, e.root)}).rewrite("sort(value)"); !errors.Is(err, table.ErrUnknownOutcome) {
		t.Fatal(err)
	}
	snapshot := e.snapshot()
	if rows := tabletest.Read(t, snapshot.Schema, snapshot.Files[0]); snapshot.Version != "2" || rows[0].ID != 2 {
		t.Errorf("version %s holds %v", snapshot.Version, rows)
	}
}

func TestATableMadeAgainInItsPlaceIsAConflict(t *testing.T) {
	e := smallTable(t)
	job := tabletest.JobFor(t, e.snapshot(), "sort(value)")
	must(t, os.RemoveAll(storage.Join(e.root, logFolder)))
	newEngine(t, e.store, e.root).Append([]tabletest.Row{{ID: 3, Region: "asia", Shift: "x"}})
	if _, err := apply.Run(t.Context(), job); !errors.Is(err, table.ErrConflict) {
		t.Error(err)
	}
}

func TestUndoAfterAVacuum(t *testing.T) {
	e := smallTable(t)
	old := e.snapshot().Files[0].Location
	must(t, errors.Join(e.rewrite("sort(value)"), os.Remove(old)))
	if _, err := e.Undo(t.Context(), table.CommitOptions{}); err == nil || !strings.Contains(err.Error(), "vacuumed") || e.state().version != 2 {
		t.Error(err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	for want, damage := range map[string]func(engine){
		"lacks":      func(e engine) { e.AddNote(); must(t, os.Remove(e.entryLocation(1))) },
		"is damaged": func(e engine) { e.put(entryPath(2), []byte(`{"add":{"pa`)) },
		"metadata says 7": func(e engine) {
			add := e.lastEntry()[0]
			add.Add.Stats = `{"numRecords":7}`
			e.commit(add)
		},
		"deletion vector is damaged": func(e engine) {
			e.Delete(tabletest.Row{ID: 1, Value: 2, Region: "eu", Shift: "x"})
			must(t, os.WriteFile(e.lastEntry()[0].Add.Vector.PathOrInlineDv, make([]byte, 100), 0o666))
		},
	} {
		e := smallTable(t)
		damage(e)
		_, err := e.Snapshot(t.Context())
		if err == nil {
			err = e.rewrite("sort(value)")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAHalfWrittenCheckpointIsPassedOver(t *testing.T) {
	e := smallTable(t)
	e.put(fmt.Sprintf("%s/%020d.checkpoint.%010d.%010d.parquet", logFolder, 1, 1, 2), []byte("PAR1"))
	if files := e.snapshot().Files; len(files) != 1 {
		t.Errorf("%v", files)
	}
}

func TestVectorLocationByUUID(t *testing.T) {
	got, err := Open(nil, "/t").vectorLocation(&deletionVector{StorageType: storedByUUID, PathOrInlineDv: "ab" + strings.Repeat("HelloWorld", 2)})
	if want := "/t/ab/deletion_vector_864fd26f-b559-f75b-864f-d26fb559f75b.bin"; got != want || err != nil {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

// oneFile makes a table of the given columns, with one file and its statistics.
func oneFile[R any](t *testing.T, rows []R, stats string, columns ...string) engine {
	e := engine{t, Open(storage.Disk{}, t.TempDir())}
	must(t, parquet.WriteFile(e.root+"/a.parquet", rows))
	object, err := e.store.Stat(t.Context(), e.root+"/a.parquet")
	must(t, err)
	e.commit(action{Protocol: &protocol{1, 2, nil, nil}}, action{Metadata: &metadata{ID: "id", SchemaString: structOf(columns...)}},
		action{Add: &fileAction{Path: "a.parquet", Size: object.Size, Stats: stats}})
	return e
}

func TestATruncatedMaximumStaysAnUpperBound(t *testing.T) {
	type row struct {
		At    time.Time `parquet:"at,timestamp(microsecond)"`
		Text  string    `parquet:"text"`
		Ratio float64   `parquet:"ratio"`
	}
	at, long := time.Date(2026, 1, 2, 3, 4, 5, 80_758_000, time.UTC), strings.Repeat("z", 5000)
	cut := fmt.Sprintf(`{"at":"2026-01-02T03:04:05.080Z","text":%q,"ratio":3}`, long[:32])
	e := oneFile(t, []row{{at, long, 3}, {at, long, 3}}, `{"minValues":`+cut+`,"maxValues":`+cut+`}`,
		"at timestamp", "text string", "ratio double")
	check := func(writer string) {
		bounds := e.snapshot().Files[0].Bounds
		for i, v := range []value.Value{value.OfInt(at.UnixMicro()), value.OfString(long)} {
			if b := bounds[i]; !b.Known || v.Less(b.Min) || b.Max.Less(v) {
				t.Errorf("%s: column %d has %+v", writer, i, b)
			}
		}
		if bounds[2].NoNaNs {
			t.Errorf("%s: a NaN is ruled out", writer)
		}
	}
	check("another writer")
	must(t, e.rewrite("sort(at)"))
	check("floorplan")
	want := fmt.Sprintf(`"maxValues":{"at":"2026-01-02T03:04:05.081Z","ratio":3,"text":"%s{"}`, long[:31])
	if got := e.lastEntry()[2].Add.Stats; !strings.Contains(got, want) {
		t.Errorf("the statistics are %s, want %s among them", got, want)
	}
}

func TestBoundsAreForEveryColumnOrForNone(t *testing.T) {
	type row struct {
		Until time.Time `parquet:"until,timestamp(microsecond)"`
		Ratio *float64  `parquet:"ratio"`
		Blob  []byte    `parquet:"blob"`
	}
	forEver := time.Date(9999, time.December, 31, 23, 59, 59, 999_999_000, time.UTC)
	for ratio, want := range map[*float64]string{
		nil:              `{"maxValues":{"until":"9999-12-31T23:59:59.999999Z"},"minValues":`,
		new(math.NaN()):  `{"nullCount":`,
		new(math.Inf(1)): `{"nullCount":`,
	} {
		e := oneFile(t, []row{{forEver, ratio, []byte("a")}}, "", "until timestamp", "ratio double", "blob binary")
		must(t, e.rewrite("sort(until)"))
		if got := e.lastEntry()[2].Add.Stats; !strings.HasPrefix(got, want) {
			t.Errorf("the statistics are %s, want %s first", got, want)
		}
	}
}

func TestWhichColumnsHaveStatistics(t *testing.T) {
	const fields = `{"type":"struct","fields":[{"name":"day","type":"date"},
		{"name":"tags","type":{"type":"map","keyType":"string","valueType":"long"}},
		{"name":"user","type":{"type":"struct","fields":[{"name":"id","type":"long"},{"name":"a, b","type":"long"}]}},{"name":"n","type":"long"}]}`
	for setting, want := range map[[2]string][]string{
		{"delta.dataSkippingNumIndexedCols", "2"}:            {"user.id"},
		{"delta.dataSkippingNumIndexedCols", "-1"}:           {"user.id", "user.a, b", "n"},
		{"delta.dataSkippingStatsColumns", "N, user.`a, b`"}: {"user.a, b", "n"},
	} {
		s := state{metadata: metadata{SchemaString: fields, PartitionColumns: []string{"day"}, Configuration: map[string]string{setting[0]: setting[1]}}}
		columns, _, err := s.columns()
		must(t, err)
		var got []string
		for i, kept := range s.metadata.statistics(columns) {
			if !kept.Omitted && columns[i].Orderable() && !columns[i].Partition {
				got = append(got, columns[i].Name())
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v keeps %q, want %q", setting, got, want)
		}
	}
}
