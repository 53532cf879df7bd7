package record

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	"floorplan/internal/layout"
	"floorplan/internal/plan"
	"floorplan/internal/table"
)

func planOf(t *testing.T, text string) plan.Table {
	spec, err := layout.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return plan.Table{Layout: layout.Layout{Spec: spec}}
}

// Tables keep their records for years: testdata has one of each version, which must never be edited.
func TestVersion1StillOpens(t *testing.T) {
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	r, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	if r.Layout.Spec.String() != "partition(day(ts)) sort(tenant)" || r.Sizes.GroupRows != 2000 || r.Mix["tenant,ts"] != 0.75 ||
		r.Ledger.Last().Action != Restored || r.Ledger.Last().TotalSaved != 9e6 || r.RunOf()[IDOf("lake/a.parquet", 1000)] != 2 {
		t.Errorf("got %+v, with a.parquet as %d", r, IDOf("lake/a.parquet", 1000))
	}
	encoded, _ := r.Encode()
	if again, err := Decode(encoded); err != nil || !reflect.DeepEqual(again, r) {
		t.Errorf("saved again, it is %+v (error %v)", again, err)
	}
}

func TestUnreadableRecords(t *testing.T) {
	if _, err := Decode([]byte(`{"floorplan_record": 99, "layout": 5}`)); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a newer record gave %v", err)
	}
	for _, text := range []string{``, `{}`, `{"floorplan_record": 1, "runs": [7]}`} {
		if _, err := Decode([]byte(text)); !errors.Is(err, ErrDamaged) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestRunsFollowTheFiles(t *testing.T) {
	a, b, c := table.File{Location: "x/a", Size: 1}, table.File{Location: "x/b", Size: 2}, table.File{Location: "x/c", Size: 3}
	r := Record{Runs: []Run{{IDOf("a", 1)}, {IDOf("b", 2), IDOf("deleted", 9)}}}.
		Rewritten(&table.Snapshot{Files: []table.File{a, b, c}}, table.Change{Removed: []table.File{a}, Added: []table.Staged{{Location: "y/d", Size: 4}}})
	if want := []Run{{IDOf("b", 2)}, {IDOf("d", 4)}}; !reflect.DeepEqual(r.Runs, want) || len(r.Witnesses) != 3 {
		t.Errorf("got runs %v and witnesses %v, want runs %v", r.Runs, r.Witnesses, want)
	}
	r.Layout = planOf(t, "sort(a)").Layout
	if same, other := r.Adopt(planOf(t, "sort(a)")), r.Adopt(planOf(t, "sort(b)")); len(same.Runs) != 2 || other.Runs != nil {
		t.Errorf("the same layout keeps %v and another %v", same.Runs, other.Runs)
	}
}

func TestASavingCountsForOneHorizon(t *testing.T) {
	const price, horizon = 60, 30
	ledger := Ledger{}.Add(Entry{BytesRewritten: 100, Saving: 5}, 0, 0, price, horizon)
	for range 200 {
		ledger = ledger.Add(Entry{}, 4, 40, price, horizon)
	}
	if last := ledger.Last(); last.TotalCost != 100*price || last.TotalSaved != 5*10*horizon || len(ledger.Entries) != maxEntries {
		t.Errorf("got %+v after %d entries", last, len(ledger.Entries))
	}
}
