package floorplan_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	api "google.golang.org/api/bigquery/v2"

	"floorplan"
	"floorplan/internal/bigquery/client/bqtest"
	"floorplan/internal/bigquery/synthetic"
)

func ExampleBigQueryDemo() {
	dir, err := os.MkdirTemp("", "exports")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	advice, err := floorplan.BigQueryDemo(context.Background(), dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(advice.Tables[0].Name, advice.Tables[0].Layout)
	// Output: acme.analytics.events partition(day(event_ts)) sort(user_id)
}

// serveEvents answers as a project would that held the flat table of events.
func serveEvents(t *testing.T) *bqtest.Server {
	events, dir := synthetic.Events(), t.TempDir()
	events.Queries = events.Queries[:1]
	events.Queries[0].Count = 20
	if err := synthetic.Write(dir, events); err != nil {
		t.Fatal(err)
	}
	answers := map[string][][]any{
		"SESSION_USER": {{"me@example.com"}},
		"first_key":    {{"DATE '2026-01-01'", "DATE '2026-10-01'", "false"}},
		".PARTITIONS":  {{`{"table_name": "events", "total_rows": 1000000}`}},
	}
	for _, view := range []string{"jobs", "tables", "columns"} {
		text, err := os.ReadFile(filepath.Join(dir, view+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		mark := "INFORMATION_SCHEMA." + strings.ToUpper(view)
		for line := range strings.Lines(string(text)) {
			answers[mark] = append(answers[mark], []any{strings.TrimSpace(line)})
		}
	}
	for day := range 200 {
		answers["RAND()"] = append(answers["RAND()"], []any{synthetic.Now.AddDate(0, 0, -day).Format(time.DateTime) + "+00", fmt.Sprint(day * 7919 % 200 * 25_000)})
	}
	return bqtest.Start(t, func(sql string) bqtest.Answer {
		for mark, rows := range answers {
			if strings.Contains(sql, mark) {
				return bqtest.Answer{Rows: rows}
			}
		}
		return bqtest.Answer{BilledBytes: 5}
	})
}

func TestBigQueryExportAdviseCompare(t *testing.T) {
	server, dir := serveEvents(t), filepath.Join(t.TempDir(), "exports")
	connection := floorplan.BigQueryConnection{
		Project: synthetic.Project, Location: bqtest.Location, Endpoint: server.URL,
		Confirm: func(floorplan.BigQueryQuote) error { return nil },
	}
	if _, err := floorplan.BigQueryExport(t.Context(), floorplan.BigQueryExportOptions{BigQueryConnection: connection, Dir: dir, Samples: []string{"events"}}); err != nil {
		t.Fatal(err)
	}
	advice, err := floorplan.BigQueryAdvise(t.Context(), floorplan.BigQueryAdviseOptions{Dir: dir})
	if err != nil || advice.Tables[0].Basis != "replay" {
		t.Fatalf("got %+v, %v", advice, err)
	}
	options := floorplan.BigQueryCompareOptions{BigQueryConnection: connection, Dir: dir, Table: "analytics.events"}
	comparison, err := floorplan.BigQueryCompare(t.Context(), options)
	if err != nil || comparison.Layout != advice.Tables[0].Layout || comparison.Total.Candidate.BilledBytes != 5 {
		t.Fatalf("got %+v, %v", comparison, err)
	}

	server.RowPolicies = []*api.RowAccessPolicy{{FilterPredicate: "country = 'DE'"}}
	jobs := len(server.Jobs)
	if _, err := floorplan.BigQueryCompare(t.Context(), options); err == nil || len(server.Jobs) != jobs {
		t.Errorf("a protected table gave %v", err)
	}
	options.AllowProtected = true
	if _, err := floorplan.BigQueryCompare(t.Context(), options); err != nil {
		t.Error(err)
	}
	_, err = floorplan.BigQueryExport(t.Context(), floorplan.BigQueryExportOptions{BigQueryConnection: connection, Dir: t.TempDir(), Samples: []string{"events"}})
	if err == nil || !strings.Contains(err.Error(), "--allow-protected") {
		t.Errorf("sampling a protected table gave %v", err)
	}
}
