package compare_test

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/client"
	"floorplan/internal/bigquery/client/bqtest"
	"floorplan/internal/bigquery/compare"
	"floorplan/internal/bigquery/synthetic"
	"floorplan/internal/layout"
)

func answer(sql string) bqtest.Answer {
	switch {
	case strings.Contains(sql, "SESSION_USER"):
		return bqtest.Answer{Rows: [][]any{{"me@example.com"}}}
	case strings.Contains(sql, "first_key"):
		return bqtest.Answer{Rows: [][]any{{"DATE '2010-01-01'", "DATE '2020-01-01'", "true"}, {"DATE '2020-01-02'", "DATE '2026-01-01'", "false"}}}
	case strings.Contains(sql, "@"):
		return bqtest.Answer{Refusal: "invalidQuery"}
	case strings.Contains(sql, "scratch.candidate` AS"):
		return bqtest.Answer{DryBytes: 500, BilledBytes: 10, SlotMillis: 1}
	}
	return bqtest.Answer{DryBytes: 1000, BilledBytes: 1000, SlotMillis: 50}
}

func trial(t *testing.T) compare.Trial {
	events := synthetic.Events()
	events.Queries = append(events.Queries,
		synthetic.Query{SQL: "DELETE FROM $table WHERE user_id = $id", Count: 900, Share: 1},
		synthetic.Query{SQL: "SELECT * FROM $table WHERE user_id = @id", Count: 800, Share: 1},
		synthetic.Query{SQL: "SELECT events.* FROM analytics.events JOIN analytics.stores s USING (country)", Count: 700, Share: 1})
	dir := t.TempDir()
	if err := synthetic.Write(dir, events, synthetic.Demo()[4]); err != nil {
		t.Fatal(err)
	}
	exports, err := advisor.Read(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	table := exports.Catalog.Tables[0]
	return compare.Trial{
		Catalog: exports.Catalog, Table: table, Queries: exports.Costliest(table), Top: 2, Flat: true, Scratch: "scratch",
		Candidate: catalog.Design{Partition: catalog.Partitioning{Column: "event_ts", Grain: layout.Day}, Cluster: []string{"user_id"}},
	}
}

func TestCompareMeasuresTheCostliestSelectsAndWritesOnlyToScratch(t *testing.T) {
	server := bqtest.Start(t, answer)
	result, err := compare.Run(t.Context(), server.Connect(), trial(t))
	if err != nil {
		t.Fatal(err)
	}
	if total := result.Total; total.Today != (client.Cost{BilledBytes: 2000, SlotMillis: 100}) || total.Candidate.BilledBytes != 20 || total.Flat.BilledBytes != 2000 {
		t.Errorf("got %+v", result)
	}
	if len(result.Queries) != 2 || !strings.Contains(result.Queries[1].Shape, "DATE(event_ts) = ?") {
		t.Errorf("ran %+v", result.Queries)
	}
	var ran []string
	allowed := regexp.MustCompile("^(SELECT |INSERT INTO `billing.scratch.)")
	for _, job := range server.Jobs {
		if ran = append(ran, job.Configuration.Query.Query); !allowed.MatchString(job.Configuration.Query.Query) {
			t.Errorf("ran %s", job.Configuration.Query.Query)
		}
	}
	const retargeted = "SELECT events.* FROM `billing.scratch.candidate` AS `events` JOIN `acme.analytics.stores` s USING (country)"
	if !slices.Contains(ran, retargeted) || strings.Count(strings.Join(ran, "\n"), "INSERT INTO `billing.scratch.candidate`") != 2 {
		t.Errorf("ran:\n%s", strings.Join(ran, "\n"))
	}

	dataset, candidate, flat := server.Datasets[0], server.Tables[0], server.Tables[1]
	if len(dataset.Access) != 1 || dataset.Access[0].UserByEmail != "me@example.com" || dataset.DefaultTableExpirationMs == 0 || dataset.Location != bqtest.Location {
		t.Errorf("the scratch dataset is %+v", dataset)
	}
	if candidate.TimePartitioning.Field != "event_ts" || candidate.Clustering.Fields[0] != "user_id" || candidate.ExpirationTime == 0 || flat.TimePartitioning != nil {
		t.Errorf("the tables are %+v and %+v", candidate, flat)
	}
	if !slices.Equal(server.Deleted, []string{"scratch"}) {
		t.Errorf("deleted %v", server.Deleted)
	}
}

func TestDecliningMidwayLeavesNothingBehind(t *testing.T) {
	server := bqtest.Start(t, answer)
	c, declined, kept := server.Connect(), errors.New("declined"), trial(t)
	c.Confirm = func(q client.Quote) error {
		if strings.HasPrefix(q[0].SQL, "INSERT") {
			return declined
		}
		return nil
	}
	kept.Keep = true
	if _, err := compare.Run(t.Context(), c, kept); !errors.Is(err, declined) || len(server.Jobs) != 2 || len(server.Deleted) != 1 {
		t.Errorf("got %v after %d jobs, and deleted %v", err, len(server.Jobs), server.Deleted)
	}
}
