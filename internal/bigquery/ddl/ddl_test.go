package ddl_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sqlc-dev/zetajones/parser"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/ddl"
	"floorplan/internal/layout"
)

// odd has a reserved word, and what a shell or SQL would obey.
const odd = "order `it's` $(echo no)"

var partitionings = []catalog.Partitioning{
	{},
	{Column: "ts", Grain: layout.Day},
	{Column: "ts", Grain: layout.Hour},
	{Column: "select", Grain: layout.Day},
	{Column: "select", Grain: layout.Month},
	{Column: "local", Grain: layout.Year},
	{Column: odd, Start: -10, End: 1000, Width: 10},
	{Column: catalog.IngestionTime, Grain: layout.Month},
}

func table(today catalog.Partitioning) *catalog.Table {
	return &catalog.Table{
		Name: catalog.Name{Project: "my-project", Dataset: "d", Table: "my events"},
		Columns: []catalog.Column{
			{Name: "ts", Type: "TIMESTAMP", Required: true}, {Name: "select", Type: "DATE"}, {Name: "local", Type: "DATETIME"},
			{Name: odd, Type: "INT64"}, {Name: "items", Type: "ARRAY<STRUCT<sku STRING>>", Required: true},
		},
		Today:   catalog.Design{Partition: today},
		Options: map[string]string{"description": `"All \"events\""`, catalog.RequireFilter: "true", catalog.PartitionExpiry: "90.0"},
		Index:   &catalog.Index{Name: "old", Analyzer: "LOG_ANALYZER"},
	}
}

func mustParse(t *testing.T, sql string) {
	t.Helper()
	if _, err := parser.ParseScript(sql); err != nil {
		t.Errorf("%v in:\n%s", err, sql)
	}
}

var hereDocuments = regexp.MustCompile(`(?s)<<'SQL'\n(.*?)\nSQL\n`)

func TestEveryStatementParses(t *testing.T) {
	for _, today := range partitionings {
		for _, then := range partitionings {
			from, d := table(today), catalog.Design{Partition: then, Cluster: []string{odd, "select"}}
			script, err := ddl.Migration(from, d, "", 1)
			statements := hereDocuments.FindAllStringSubmatch(script, -1)
			if err != nil || len(statements) != 4 {
				t.Fatalf("%v in:\n%s", err, script)
			}
			for _, statement := range statements {
				mustParse(t, statement[1])
			}
			for _, sql := range []string{
				ddl.Create(from, d), ddl.Resort(from, d.Cluster), ddl.RequireFilter(from.Name), ddl.Expire(from.Name, 1.5),
				ddl.Index(from, catalog.Index{Name: "i", Columns: []string{odd}, Analyzer: "NO_OP_ANALYZER"}),
			} {
				mustParse(t, sql)
			}
		}
	}
}

func TestANewTableGetsNoExpiryAndRequiresNoFilter(t *testing.T) {
	from, d := table(partitionings[2]), catalog.Design{Partition: partitionings[1], Cluster: []string{"select"}}
	want := "CREATE TABLE `my-project.d.my events_floorplan` (\n  `ts` TIMESTAMP NOT NULL,\n  `select` DATE,\n  `local` DATETIME,\n" +
		"  `order \\`it's\\` $(echo no)` INT64,\n  `items` ARRAY<STRUCT<sku STRING>>\n)\n" +
		"PARTITION BY DATE(`ts`)\nCLUSTER BY `select`\nOPTIONS (description = \"All \\\"events\\\"\");"
	if got := ddl.Create(from, d); got != want {
		t.Errorf("got:\n%s", got)
	}
	script, _ := ddl.Migration(from, d, "", 1)
	if found := regexp.MustCompile(`require_partition_filter|expiration_days = \d|DROP |OR REPLACE|DELETE |bq rm`).FindString(script); found != "" {
		t.Errorf("the migration has %q", found)
	}
}

// fakeBQ logs its arguments and input. It fails when they hold $FAIL_ON.
const fakeBQ = `#!/bin/sh
call="$*"
[ "$1" != query ] || call="$call $(cat)"
printf '%s\n' "$call" >>"$LOG"
case "$call" in
*"$FAIL_ON"*) exit 1 ;;
ls*events) printf '%s' "$ROW_POLICIES" ;;
esac
`

func migrate(t *testing.T, answers string, env ...string) (calls string, err error) {
	t.Helper()
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("the migration needs a POSIX shell")
	}
	script, err := ddl.Migration(table(partitionings[0]), catalog.Design{Partition: partitionings[1], Cluster: []string{odd}}, "It costs $5.", 1234)
	dir := t.TempDir()
	if err != nil || os.WriteFile(filepath.Join(dir, "bq"), []byte(fakeBQ), 0o700) != nil {
		t.Fatal("cannot set up", err)
	}
	cmd := exec.Command(shell, "-c", script)
	cmd.Env = append([]string{"PATH=" + dir + ":/usr/bin:/bin", "TMPDIR=" + dir, "LOG=" + dir + "/log", "FAIL_ON=nothing"}, env...)
	cmd.Stdin = strings.NewReader(answers)
	err = cmd.Run()
	log, _ := os.ReadFile(filepath.Join(dir, "log")) // there is none if bq never ran
	return string(log), err
}

func TestMigrationGuardsThenCopiesThenComparesThenSwaps(t *testing.T) {
	calls, err := migrate(t, "yes\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []string{
		"show --schema", "mk --table --schema=schema.json", "--clustering_fields=" + odd + " my-project:d.my events_floorplan",
		"--maximum_bytes_billed=1234", "partition_expiration_days = NULL", "set-iam-policy", "ls --row_access_policies", "hides rows", "3900", "INSERT INTO", "IS NULL",
		"FARM_FINGERPRINT", "ASSERT", "RENAME TO `my events_before_floorplan`", "RENAME TO `my events`",
		"--expiration=0 my-project:d.my events_before_floorplan", "--expiration=0 my-project:d.my events\n", "CREATE SEARCH INDEX",
	} {
		var found bool
		if _, calls, found = strings.Cut(calls, step); !found {
			t.Fatalf("%q is missing or out of order", step)
		}
	}
}

func TestMigrationStopsBeforeHarm(t *testing.T) {
	for _, c := range []struct{ answers, env, never string }{
		{"no\n", "FAIL_ON=nothing", "show"},
		{"yes\n", "FAIL_ON=mk --table", "ALTER"},
		{"yes\n", "FAIL_ON=set-iam-policy", "INSERT"},
		{"yes\n", "FAIL_ON=ls --row", "INSERT"},
		{"yes\n\n", `ROW_POLICIES="policyId": "eu_only"`, "INSERT"},
		{"yes\n", "FAIL_ON=INSERT", "RENAME"},
	} {
		if calls, err := migrate(t, c.answers, c.env); err == nil || strings.Contains(calls, c.never) {
			t.Errorf("%+v: got %v after:\n%s", c, err, calls)
		}
	}
}

func TestSettings(t *testing.T) {
	from := table(partitionings[1])
	byDay := ddl.Settings(from, catalog.Design{Partition: partitionings[1], Cluster: []string{"select"}})
	for i, want := range []string{
		`{{ config(partition_by={"field": "ts", "data_type": "timestamp", "granularity": "day"}, cluster_by=["select"]) }}`,
		"bigquery: { partitionBy: \"DATE(`ts`)\", clusterBy: [\"`select`\"] }",
		"time_partitioning {\n  type  = \"DAY\"\n  field = \"ts\"\n}\nclustering = [\"select\"]",
	} {
		if byDay[i].Text != want {
			t.Errorf("%s: got %s", byDay[i].Tool, byDay[i].Text)
		}
	}
	byRange := ddl.Settings(from, catalog.Design{Partition: partitionings[6]})
	if !strings.Contains(byRange[0].Text, `"range": {"start": -10, "end": 1000, "interval": 10}`) || !strings.Contains(byRange[2].Text, "interval = 10") {
		t.Errorf("got %v", byRange)
	}
	if !strings.Contains(byDay[0].Warning, "drops") || byDay[2].Warning != "" || !strings.Contains(byRange[2].Warning, "destroy") {
		t.Error("dbt must always warn, and Terraform when the partitioning changes")
	}
}
