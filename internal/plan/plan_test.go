package plan

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"floorplan/internal/table"
)

const released = "testdata/v1.json"

func TestAReleasedPlanOpensWhole(t *testing.T) {
	p, err := Load(released)
	if err != nil {
		t.Fatal(err)
	}
	for _, each := range p.Tables {
		if _, err := each.Layout.Bind(each.Schema); err != nil {
			t.Error(err)
		}
	}
	path := filepath.Join(t.TempDir(), "plan.json")
	if err := os.WriteFile(path, []byte("an older plan, which all may read"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := p.Save(path); err != nil {
		t.Fatal(err)
	}
	want, _ := os.ReadFile(released)
	if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
		t.Errorf("saved again as %s", got)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("saved with mode %v", info.Mode())
	}
}

func TestAPlanIsBoundToItsTable(t *testing.T) {
	p, err := Load(released)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := p.For(&table.Snapshot{Identity: "/lake/orders", Schema: p.Tables[1].Schema}); err != nil || got.Name != "orders" {
		t.Errorf("got %q, %v", got.Name, err)
	}
	for cause, snapshot := range map[string]*table.Snapshot{
		"another table": {Identity: "/other/orders", Schema: p.Tables[1].Schema},
		"has changed":   {Identity: "/lake/orders", Schema: p.Tables[0].Schema},
	} {
		if _, err := p.For(snapshot); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestLoadRefusesOtherFiles(t *testing.T) {
	for content, cause := range map[string]string{"SELECT 1": "not a plan", "{}": "not a plan", `{"floorplan_plan":2,"tables":7}`: "newer floorplan"} {
		path := filepath.Join(t.TempDir(), "plan.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", content, err, cause)
		}
	}
}
