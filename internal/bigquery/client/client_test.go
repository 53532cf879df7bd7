package client_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	api "google.golang.org/api/bigquery/v2"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/client"
	"floorplan/internal/bigquery/client/bqtest"
)

const gb = 1e9

func serve(t *testing.T, answer bqtest.Answer) (*bqtest.Server, *client.Client) {
	t.Parallel()
	server := bqtest.Start(t, func(string) bqtest.Answer { return answer })
	return server, server.Connect()
}

func run(ctx context.Context, c *client.Client) ([]string, client.Cost, error) {
	approved, err := c.Approve(ctx, client.Query{Purpose: "a test", SQL: "SELECT a FROM d.t"})
	if err != nil {
		return nil, client.Cost{}, err
	}
	var cells []string
	cost, err := c.Run(ctx, approved[0], func(row client.Row) error {
		cells = append(cells, row[0].String)
		return nil
	})
	return cells, cost, err
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestWaitsForTheJobAndReadsEveryPage(t *testing.T) {
	_, c := serve(t, bqtest.Answer{Rows: [][]any{{"a"}, {"b"}, {nil}, {"d"}, {"e"}}, BilledBytes: 7, SlotMillis: 9})
	cells, cost, err := run(t.Context(), c)
	if err != nil || !slices.Equal(cells, []string{"a", "b", "", "d", "e"}) || cost != (client.Cost{BilledBytes: 7, SlotMillis: 9}) {
		t.Errorf("got %q, %v, %v", cells, cost, err)
	}
}

func TestNoRowsIsNoError(t *testing.T) {
	_, c := serve(t, bqtest.Answer{})
	if cells, _, err := run(t.Context(), c); err != nil || cells != nil {
		t.Errorf("got %q, %v", cells, err)
	}
}

func TestRetriesAfterARateLimit(t *testing.T) {
	server, c := serve(t, bqtest.Answer{Rows: [][]any{{"a"}}})
	limited := map[string]bool{}
	server.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if limited[r.Method] {
			return false
		}
		limited[r.Method] = true
		bqtest.Fail(w, http.StatusForbidden, "rateLimitExceeded", "Exceeded rate limits")
		return true
	}
	if cells, _, err := run(t.Context(), c); err != nil || len(cells) != 1 || len(server.Jobs) != 1 {
		t.Errorf("got %q from %d jobs, %v", cells, len(server.Jobs), err)
	}
}

func TestDeniedPermissionNamesTheRoles(t *testing.T) {
	_, c := serve(t, bqtest.Answer{Refusal: "accessDenied"})
	_, _, err := run(t.Context(), c)
	wantError(t, err, "Resource Viewer")
}

func TestWrongRegionNamesTheFlag(t *testing.T) {
	server, c := serve(t, bqtest.Answer{})
	c.Location = "US"
	c, err := client.Connect(t.Context(), c.Settings)
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = run(t.Context(), c)
	wantError(t, err, "is in US (--location)")
	if server.Jobs != nil {
		t.Error("a job ran")
	}
}

func TestEmptyRepliesAreErrors(t *testing.T) {
	for name, hit := range map[string]func(*http.Request) bool{
		"insert": func(r *http.Request) bool { return r.Method == http.MethodPost },
		"status": func(r *http.Request) bool {
			return r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/jobs/")
		},
		"page": func(r *http.Request) bool { return r.FormValue("pageToken") != "" },
	} {
		t.Run(name, func(t *testing.T) {
			server, c := serve(t, bqtest.Answer{Rows: [][]any{{"a"}, {"b"}, {"c"}}})
			server.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
				if hit(r) {
					bqtest.Reply(w, struct{}{})
				}
				return hit(r)
			}
			_, _, err := run(t.Context(), c)
			wantError(t, err, "incomplete reply")
		})
	}
}

func TestNothingRunsUnconfirmed(t *testing.T) {
	server, c := serve(t, bqtest.Answer{DryBytes: 50 * gb})
	var shown client.Quote
	c.Confirm = func(q client.Quote) error {
		shown = q
		return errors.New("declined")
	}
	_, _, err := run(t.Context(), c)
	wantError(t, err, "declined")
	if bytes, limit := shown.Totals(); bytes != 50*gb || limit < bytes || limit > 60*gb || server.Jobs != nil {
		t.Errorf("showed %d under a cap of %d, and ran %d jobs", bytes, limit, len(server.Jobs))
	}
}

func TestTheLimitCoversAllJobsTogether(t *testing.T) {
	server, c := serve(t, bqtest.Answer{DryBytes: 6 * gb, BilledBytes: 6 * gb})
	c.MaxBytes = 6.5 * gb
	if _, _, err := run(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	_, _, err := run(t.Context(), c)
	wantError(t, err, "raise --max-bytes")
	if len(server.Jobs) != 1 || server.Jobs[0].Configuration.Query.MaximumBytesBilled > c.MaxBytes {
		t.Errorf("ran %d jobs, or capped one above the limit", len(server.Jobs))
	}
}

func TestAJobThatOutgrowsItsEstimateIsStopped(t *testing.T) {
	_, c := serve(t, bqtest.Answer{DryBytes: gb, BilledBytes: 100 * gb})
	_, _, err := run(t.Context(), c)
	wantError(t, err, "passed its cap")
}

func TestAnInterruptCancelsTheJob(t *testing.T) {
	server, c := serve(t, bqtest.Answer{})
	ctx, interrupt := context.WithCancel(t.Context())
	server.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "/queries/") {
			interrupt()
		}
		return false
	}
	if _, _, err := run(ctx, c); !errors.Is(err, context.Canceled) || len(server.Cancelled) != 1 {
		t.Errorf("got %v, and cancelled %v", err, server.Cancelled)
	}
}

func TestProtectedTablesAreRefused(t *testing.T) {
	server, c := serve(t, bqtest.Answer{})
	check := func() error { return c.RefuseProtected(t.Context(), catalog.ParseName("p.d.t")) }
	if err := check(); err != nil {
		t.Fatal(err)
	}
	server.RowPolicies = []*api.RowAccessPolicy{{FilterPredicate: "id = 1"}}
	wantError(t, check(), "row access policies")

	tags := &api.TableFieldSchemaPolicyTags{Names: []string{"pii"}}
	server.Schema = []*api.TableFieldSchema{{Name: "user", Type: "RECORD", Fields: []*api.TableFieldSchema{{Name: "email", PolicyTags: tags}}}}
	wantError(t, check(), "policy tags")

	server.Intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		bqtest.Fail(w, http.StatusForbidden, "accessDenied", "Access Denied")
		return true
	}
	wantError(t, check(), "Access Denied")
}
