// Package bqtest is a loopback stand-in for BigQuery's REST API. It speaks the types generated from
// the API's discovery document, and fails a test that sends it SQL that does not parse or a job
// that was not dry-run and capped. It runs no SQL: a test says what each query returns.
package bqtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/sqlc-dev/zetajones/parser"
	api "google.golang.org/api/bigquery/v2"

	"floorplan/internal/bigquery/client"
)

// Location is where the server keeps its data.
const Location = "EU"

const pageRows = 2

// Answer is how the server treats one query.
type Answer struct {
	// Rows hold strings, or nil for NULL.
	Rows                              [][]any
	DryBytes, BilledBytes, SlotMillis int64
	// Refusal is the reason of an error from both the dry run and the job.
	Refusal string
}

// Server is a BigQuery project. Set its first fields before any request, and read the rest after.
type Server struct {
	URL    string
	Answer func(sql string) Answer
	// Schema and RowPolicies belong to every table.
	Schema      []*api.TableFieldSchema
	RowPolicies []*api.RowAccessPolicy
	// Intercept may answer a request in the server's place, and says whether it did.
	Intercept func(http.ResponseWriter, *http.Request) bool

	Jobs               []*api.Job
	Datasets           []*api.Dataset
	Tables             []*api.Table
	Deleted, Cancelled []string

	t      testing.TB
	mu     sync.Mutex
	dryRun []string
	polled map[string]bool
}

// Start runs a server until the test ends.
func Start(t testing.TB, answer func(sql string) Answer) *Server {
	s := &Server{t: t, Answer: answer, Schema: []*api.TableFieldSchema{{Name: "id", Type: "INTEGER"}}, polled: map[string]bool{}}
	routes := http.NewServeMux()
	for pattern, handle := range map[string]http.HandlerFunc{
		"POST /jobs":                             s.insertJob,
		"GET /jobs/{job}":                        s.getJob,
		"POST /jobs/{job}/cancel":                s.cancelJob,
		"GET /queries/{job}":                     s.getQueryResults,
		"POST /datasets":                         insert(&s.Datasets),
		"DELETE /datasets/{dataset}":             s.deleteDataset,
		"POST /datasets/{dataset}/tables":        insert(&s.Tables),
		"GET /datasets/{dataset}/tables/{table}": s.getTable,
		"GET /datasets/{dataset}/tables/{table}/rowAccessPolicies": s.listRowPolicies,
	} {
		method, path, _ := strings.Cut(pattern, " ")
		routes.HandleFunc(method+" /bigquery/v2/projects/{project}"+path, handle)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.Intercept == nil || !s.Intercept(w, r) {
			routes.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Reply sends a resource.
func Reply[R any](w http.ResponseWriter, resource R) {
	if err := json.NewEncoder(w).Encode(resource); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

// Fail sends an error as the API does.
func Fail(w http.ResponseWriter, code int, reason, message string) {
	w.WriteHeader(code)
	Reply(w, map[string]any{"error": map[string]any{
		"code": code, "message": message, "errors": []*api.ErrorProto{{Reason: reason, Message: message}},
	}})
}

func decode[R any](w http.ResponseWriter, r *http.Request) (*R, bool) {
	resource, decoder := new(R), json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(resource); err != nil {
		Fail(w, http.StatusBadRequest, "invalid", err.Error())
		return nil, false
	}
	return resource, true
}

func insert[R any](into *[]*R) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if resource, ok := decode[R](w, r); ok {
			*into = append(*into, resource)
			Reply(w, resource)
		}
	}
}

func (s *Server) insertJob(w http.ResponseWriter, r *http.Request) {
	job, ok := decode[api.Job](w, r)
	if !ok {
		return
	}
	query := job.Configuration.Query
	if _, err := parser.ParseStatement(query.Query); err != nil {
		s.t.Errorf("%v in %s", err, query.Query)
	}
	answer := s.Answer(query.Query)
	switch {
	case job.JobReference.Location != Location:
		Fail(w, http.StatusNotFound, "notFound", "Not found: Dataset was not found in location "+job.JobReference.Location)
		return
	case answer.Refusal != "":
		Fail(w, http.StatusForbidden, answer.Refusal, "The server's reason is "+answer.Refusal)
		return
	case job.Configuration.DryRun:
		s.dryRun = append(s.dryRun, query.Query)
		job.Status, job.Statistics = &api.JobStatus{State: "DONE"}, &api.JobStatistics{TotalBytesProcessed: answer.DryBytes}
	default:
		if !slices.Contains(s.dryRun, query.Query) || query.MaximumBytesBilled == 0 || query.UseQueryCache == nil || *query.UseQueryCache {
			s.t.Errorf("a job had no dry run, no cap, or the cache on: %s", query.Query)
		}
		job.Status, s.Jobs = &api.JobStatus{State: "RUNNING"}, append(s.Jobs, job)
	}
	Reply(w, job)
}

func (s *Server) job(r *http.Request) (*api.Job, Answer) {
	job := s.Jobs[slices.IndexFunc(s.Jobs, func(job *api.Job) bool { return job.JobReference.JobId == r.PathValue("job") })]
	return job, s.Answer(job.Configuration.Query.Query)
}

func (s *Server) getJob(w http.ResponseWriter, r *http.Request) {
	job, answer := s.job(r)
	job.Status.State = "DONE"
	job.Statistics = &api.JobStatistics{Query: &api.JobStatistics2{TotalBytesBilled: answer.BilledBytes, TotalSlotMs: answer.SlotMillis}}
	Reply(w, job)
}

func (s *Server) cancelJob(w http.ResponseWriter, r *http.Request) {
	s.Cancelled = append(s.Cancelled, r.PathValue("job"))
	Reply(w, api.JobCancelResponse{})
}

// getQueryResults finds every job unfinished at first, and gives its rows in small pages.
func (s *Server) getQueryResults(w http.ResponseWriter, r *http.Request) {
	job, answer := s.job(r)
	if id := job.JobReference.JobId; !s.polled[id] {
		s.polled[id] = true
		Reply(w, api.GetQueryResultsResponse{JobReference: job.JobReference})
		return
	}
	if answer.BilledBytes > job.Configuration.Query.MaximumBytesBilled {
		Fail(w, http.StatusBadRequest, "bytesBilledLimitExceeded", "Query exceeded limit for bytes billed.")
		return
	}
	reply := api.GetQueryResultsResponse{JobComplete: true, TotalRows: uint64(len(answer.Rows)), Schema: &api.TableSchema{}}
	first, _ := strconv.Atoi(r.FormValue("pageToken")) // the first page has no token
	end := min(first+pageRows, len(answer.Rows))
	for _, cells := range answer.Rows[first:end] {
		row := &api.TableRow{}
		reply.Schema.Fields = nil
		for i, cell := range cells {
			row.F = append(row.F, &api.TableCell{V: cell})
			reply.Schema.Fields = append(reply.Schema.Fields, &api.TableFieldSchema{Name: "f" + strconv.Itoa(i), Type: "STRING"})
		}
		reply.Rows = append(reply.Rows, row)
	}
	if end < len(answer.Rows) {
		reply.PageToken = strconv.Itoa(end)
	}
	if r.FormValue("maxResults") == "0" {
		reply.Rows, reply.PageToken = nil, ""
	}
	Reply(w, reply)
}

func (s *Server) deleteDataset(w http.ResponseWriter, r *http.Request) {
	s.Deleted = append(s.Deleted, r.PathValue("dataset"))
	w.WriteHeader(http.StatusNoContent)
}

func (s *Server) getTable(w http.ResponseWriter, r *http.Request) {
	Reply(w, api.Table{
		TableReference: &api.TableReference{ProjectId: r.PathValue("project"), DatasetId: r.PathValue("dataset"), TableId: r.PathValue("table")},
		Schema:         &api.TableSchema{Fields: s.Schema},
	})
}

func (s *Server) listRowPolicies(w http.ResponseWriter, _ *http.Request) {
	Reply(w, api.ListRowAccessPoliciesResponse{RowAccessPolicies: s.RowPolicies})
}

// Connect gives a client of the server that confirms everything.
func (s *Server) Connect() *client.Client {
	c, err := client.Connect(s.t.Context(), client.Settings{
		Project: "billing", Location: Location, Endpoint: s.URL, MaxBytes: 1e15,
		Confirm: func(client.Quote) error { return nil },
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return c
}
