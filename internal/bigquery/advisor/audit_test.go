package advisor_test

import (
	"slices"
	"strings"
	"testing"

	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/bigquery/synthetic"
	"floorplan/internal/findings"
)

const (
	guarded = " OPTIONS(require_partition_filter=true)"
	aDay    = "DATE(ts) = '$day'"
)

func partitions(n int, bytes int64) func(*synthetic.Table) {
	return func(t *synthetic.Table) { t.Partitions, t.Bytes = n, bytes }
}

func indexed(column string, coverage int) func(*synthetic.Table) {
	return func(t *synthetic.Table) { t.Indexed, t.Coverage = column, coverage }
}

func TestTheAudit(t *testing.T) {
	const (
		hourly = "PARTITION BY TIMESTAMP_TRUNC(ts, HOUR)" + guarded
		newest = "ts > TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 15 MINUTE)"
		byJSON = "JSON_VALUE(body, '$.id') = '$token'"
	)
	for name, c := range map[string]struct {
		table synthetic.Table
		want  []findings.Code
	}{
		"a sound table":              {table(byDay+" CLUSTER BY user_id"+guarded, aDay+" AND user_id = $id"), nil},
		"1: not partitioned":         {table("", aDay), []findings.Code{advisor.NotPartitioned}},
		"1: nor filtered by time":    {table("", "price > 1"), []findings.Code{advisor.NotPartitioned}},
		"1: too small to matter":     {with(table("", aDay), partitions(0, gb)), nil},
		"1: by another column":       {table(byDay+guarded, "day = '$day'"), []findings.Code{advisor.WrongPartition}},
		"1: no filter required":      {table(byDay, aDay), []findings.Code{advisor.FilterNotRequired}},
		"2: the wrong columns":       {table(byDay+" CLUSTER BY shop"+guarded, aDay+" AND user_id = $id"), []findings.Code{advisor.ClusteringMismatch}},
		"2: the wrong order":         {table(byDay+" CLUSTER BY shop, user_id"+guarded, aDay+" AND user_id = $id", aDay+" AND user_id = $id AND shop = $id"), []findings.Code{advisor.ClusteringMismatch}},
		"3: too many":                {with(table(hourly, aDay), partitions(9000, 90*tb)), []findings.Code{advisor.TooManyPartitions}},
		"3: too small":               {with(table(hourly, aDay), partitions(3000, 90*gb)), []findings.Code{findings.PartitionsTooFine}},
		"4: a hidden column":         {table(byDay+guarded, "FORMAT_TIMESTAMP('%Y-%m', ts) = '$month'"), []findings.Code{findings.FilterCannotPrune}},
		"4: a hidden key":            {table(byDay+" CLUSTER BY user_id"+guarded, aDay+" AND CAST(user_id AS STRING) = '$id'"), []findings.Code{findings.FilterCannotPrune}},
		"4: a subquery":              {table(byDay+guarded, "ts > (SELECT MAX(ts) FROM analytics.loaded)"), []findings.Code{findings.FilterCannotPrune}},
		"4: one branch of an OR":     {table(byDay+guarded, aDay+" OR price > 1"), []findings.Code{findings.FilterCannotPrune}},
		"4: expressions that prune":  {table(byDay+guarded, "FORMAT_TIMESTAMP('%F', ts) = '$day'", "TIMESTAMP_TRUNC(ts, DAY) = '$day'"), nil},
		"5: no index":                {table(byDay+guarded, byJSON), []findings.Code{advisor.IndexMissing}},
		"5: an index of others":      {with(table(byDay+guarded, byJSON), indexed("token", 100)), []findings.Code{advisor.IndexMissing}},
		"5: part of an index":        {with(table(byDay+guarded, byJSON), indexed("body", 60)), []findings.Code{advisor.IndexIncomplete}},
		"5: a whole index":           {with(table(byDay+guarded, byJSON), indexed("ALL COLUMNS", 100)), nil},
		"6: the newest minutes":      {table(byDay+guarded, newest), []findings.Code{advisor.FreshRows}},
		"6: already served by hours": {with(table(hourly, newest), partitions(1000, 2*tb)), nil},
	} {
		t.Run(name, func(t *testing.T) {
			a := advise(t, c.table)
			var got []findings.Code
			for _, finding := range a.Findings {
				got = append(got, finding.Code)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %v", a.Findings)
			}
		})
	}
}

func TestAFilterThatCannotPruneIsPricedAndRewritten(t *testing.T) {
	finding := advise(t, table(byDay+guarded, "FORMAT_TIMESTAMP('%Y-%m', ts) = '$month'")).Findings[0]
	if share := finding.BytesPerQuery / (2 * tb); share < 0.9 || share > 0.99 || !strings.Contains(finding.Cure, "ts >= ") {
		t.Errorf("got %+v", finding)
	}
	if strings.Contains(finding.Message+finding.Cure, "2026") {
		t.Errorf("a constant shows in %+v", finding)
	}
}

func files(a advisor.Advice) (names []string) {
	for _, step := range a.Steps {
		names = append(names, step.File)
	}
	return names
}

func TestRequiringAFilterIsASeparateStepThatListsWhatItRejects(t *testing.T) {
	a := advise(t, synthetic.Events())
	if !slices.Equal(files(a), []string{advisor.MigrateFile, advisor.RequireFilterFile}) || strings.Contains(a.Steps[0].Text+a.DDL, "require_partition_filter") {
		t.Fatalf("got %v", a.Steps)
	}
	step := a.Steps[1]
	if len(step.Rejects) != 1 || !strings.Contains(step.Rejects[0].Shape, "MAX(event_ts)") || step.Rejects[0].Queries != 6 {
		t.Errorf("it rejects %v", step.Rejects)
	}
	if !slices.Equal(step.Projects, []string{"acme", "acme-bi"}) {
		t.Errorf("it saw %v", step.Projects)
	}
}

func TestNewClusteringIsChangedInPlace(t *testing.T) {
	a := advise(t, table(byDay+guarded, aDay+" AND user_id = $id"))
	if a.Change != advisor.InPlace || !slices.Equal(files(a), []string{advisor.ReclusterFile, advisor.ResortFile}) {
		t.Errorf("got %s by %v", a.Change, files(a))
	}
}

func TestAnExpiryComesOnlyWhenAskedOrAlreadyThere(t *testing.T) {
	exports := read(t, table(byDay+guarded, aDay))
	if a := report(t, exports, advisor.Options{}).Tables[0]; a.Steps != nil {
		t.Errorf("unasked, got %v", a.Steps)
	}
	a := report(t, exports, advisor.Options{ExpireDays: 90}).Tables[0]
	if !slices.Equal(files(a), []string{advisor.ExpiryFile}) || !strings.Contains(a.Steps[0].Purpose, "DELETES") || a.Findings[0].Code != advisor.ExpiryMissing {
		t.Errorf("asked, got %v and %v", a.Steps, a.Findings)
	}
	// An expiry by one column is not carried to another, where it would delete other rows.
	a = advise(t, table(byDay+" OPTIONS(partition_expiration_days=900.0)", "day = '$day'"))
	if a.Change != advisor.Migrate || slices.Contains(files(a), advisor.ExpiryFile) {
		t.Errorf("with a new column, got %v", files(a))
	}
}

func TestAnIndexGetsTheAnalyzerThatItsLookupsNeed(t *testing.T) {
	for filter, want := range map[string]string{
		"token = '$token'":         "(`token`) OPTIONS (analyzer = \"NO_OP_ANALYZER\")",
		"SEARCH(origin, '$token')": "(`origin`) OPTIONS (analyzer = \"LOG_ANALYZER\")",
		"LOWER(token) = '$token'":  "(`token`) OPTIONS (analyzer = \"LOG_ANALYZER\")",
	} {
		a := advise(t, table("", filter))
		if at := slices.Index(files(a), advisor.IndexFile); at < 0 || !strings.Contains(a.Steps[at].Text, want) {
			t.Errorf("%s: got %v", filter, a.Steps)
		}
	}
}
