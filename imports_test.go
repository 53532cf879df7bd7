package floorplan

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// stages lists the folders of internal/ in the order in which data flows. A package may import
// its own folder and earlier stages, and never a later one.
var stages = [][]string{
	{"buffer", "seeded", "phrase", "progress", "sparksql", "value"},
	{"schema", "predicate", "order", "storage"},
	{"layout"},
	{"target"},
	{"table"},
	{"plan", "pq"},
	{"table/folder"},
	{"table/delta", "table/iceberg"},
	{"sql"},
	{"querylog"},
	{"workload", "prune"},
	{"record"},
	{"measure"},
	{"sample"},
	{"demand"},
	{"learn"},
	{"search", "rewrite"},
	{"rent"},
	{"rules"},
	{"findings"},
	{"advise", "spark"},
	{"apply"},
	{"table/tabletest"},
	{"maintain", "bigquery", "demo"},
	{"report"},
	{"floorplan"},
	{"cli"},
	{"cmd"},
}

// stageOf finds the longest listed folder that holds a package.
func stageOf(t *testing.T, importPath string) (folder string, stage int) {
	path := strings.TrimPrefix(strings.TrimPrefix(importPath, "floorplan/"), "internal/")
	for i, folders := range stages {
		for _, listed := range folders {
			if strings.HasPrefix(path+"/", listed+"/") && len(listed) > len(folder) {
				folder, stage = listed, i
			}
		}
	}
	if folder == "" {
		t.Errorf("%s belongs to no stage", importPath)
	}
	return folder, stage
}

func TestImportsRunOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{len .CgoFiles}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		importer, cgoFiles, imports := fields[0], fields[1], fields[2:]
		if cgoFiles != "0" {
			t.Errorf("%s uses cgo", importer)
		}
		own, stage := stageOf(t, importer)
		for _, imported := range slices.DeleteFunc(imports, func(path string) bool { return !strings.HasPrefix(path+"/", "floorplan/") }) {
			if folder, earlier := stageOf(t, imported); folder != own && earlier >= stage {
				t.Errorf("%s imports %s, which is not of an earlier stage", importer, imported)
			}
		}
	}
}
