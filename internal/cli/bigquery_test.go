package cli

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"floorplan/internal/bigquery/client/bqtest"
)

func TestBilledCommands(t *testing.T) {
	server := bqtest.Start(t, func(sql string) bqtest.Answer {
		switch {
		case strings.Contains(sql, "SESSION_USER"):
			return bqtest.Answer{Rows: [][]any{{"me@example.com"}}}
		case strings.Contains(sql, ".COLUMNS"):
			return bqtest.Answer{Rows: [][]any{{`{"table_catalog": "p", "table_schema": "d", "table_name": "t", "column_name": "id", "data_type": "INT64"}`}}}
		case strings.Contains(sql, ".JOBS"):
			return bqtest.Answer{Rows: [][]any{{`{"project_id": "p", "creation_time": "2026-09-01T08:00:00Z", "query": "SELECT id FROM d.t WHERE id = 41414"}`}}}
		case strings.Contains(sql, "candidate` AS"):
			return bqtest.Answer{DryBytes: 2e9, BilledBytes: 2e7, SlotMillis: 300}
		}
		return bqtest.Answer{DryBytes: 2e9, BilledBytes: 2e9, SlotMillis: 9000}
	})
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/bigquery",
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error { env.Setenv("SERVER", server.URL); return nil },
	})
}
