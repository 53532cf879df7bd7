package client

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"cloud.google.com/go/bigquery"
	"google.golang.org/api/iterator"

	"floorplan/internal/phrase"
)

// Label marks floorplan's own jobs and datasets, so that exports can leave them out.
const Label = "floorplan"

const (
	// A cap allows for a table that grows between the dry run and the job.
	growthShare = 0.1
	slackBytes  = 1 << 30
	// cancelWait bounds the request that stops a job after an interrupt.
	cancelWait = 10 * time.Second
)

// Query is a statement that may cost money.
type Query struct {
	// Purpose tells the user what it is for. SQL may hold constants from the log, so it is not shown.
	Purpose string
	SQL     string
	// UnseenBytes widens the cap where a dry run is known to fall short.
	UnseenBytes int64
}

// Estimate is a query that has been dry-run.
type Estimate struct {
	Query
	// Bytes ignores clustering, so it is an upper bound. CapBytes is the job's maximum_bytes_billed.
	Bytes, CapBytes int64
}

// Quote is the queries that are about to run.
type Quote []Estimate

// Totals adds up the estimates and the caps.
func (q Quote) Totals() (bytes, capBytes int64) {
	for _, e := range q {
		bytes, capBytes = bytes+e.Bytes, capBytes+e.CapBytes
	}
	return bytes, capBytes
}

// Approved is a query that the user has agreed to pay for.
type Approved struct{ estimate Estimate }

// Cost is what a finished job reports.
type Cost struct {
	BilledBytes int64 `json:"billed_bytes"`
	SlotMillis  int64 `json:"slot_ms"`
}

// Row holds cells that the query made strings.
type Row []sql.NullString

func (c *Client) query(text string) *bigquery.Query {
	q := c.jobs.Query(text)
	q.DisableQueryCache, q.Labels = true, map[string]string{Label: "true"}
	return q
}

// DryRun checks a query and estimates its bytes, at no charge.
func (c *Client) DryRun(ctx context.Context, query Query) (Estimate, error) {
	estimate := Estimate{Query: query}
	err := c.call(query.Purpose, func() error {
		q := c.query(query.SQL)
		q.DryRun = true
		job, err := q.Run(ctx)
		if err != nil {
			return err
		}
		status := job.LastStatus()
		if status == nil || status.Statistics == nil {
			return errEmptyReply
		}
		estimate.Bytes = status.Statistics.TotalBytesProcessed
		return status.Err()
	})
	return estimate, err
}

// Approve dry-runs some queries, caps each within what is left of MaxBytes, and has the user confirm them.
func (c *Client) Approve(ctx context.Context, queries ...Query) ([]Approved, error) {
	if len(queries) == 0 {
		return nil, nil
	}
	quote := make(Quote, len(queries))
	for i, query := range queries {
		var err error
		if quote[i], err = c.DryRun(ctx, query); err != nil {
			return nil, err
		}
	}
	needed, _ := quote.Totals()
	spare := (c.MaxBytes - c.billed - needed) / int64(len(quote))
	if spare <= 0 {
		return nil, fmt.Errorf("this would bill %s in all, past the limit of %s: raise --max-bytes",
			phrase.Bytes(c.billed+needed), phrase.Bytes(c.MaxBytes))
	}
	approved := make([]Approved, len(quote))
	for i := range quote {
		e := &quote[i]
		e.CapBytes = e.Bytes + min(spare, int64(growthShare*float64(e.Bytes))+slackBytes+e.UnseenBytes)
		approved[i] = Approved{*e}
	}
	if err := c.Confirm(quote); err != nil {
		return nil, err
	}
	return approved, nil
}

// Run waits for a query, with the cache off, and gives its rows to visit unless that is nil.
// If the context ends first, the job is cancelled.
func (c *Client) Run(ctx context.Context, approved Approved, visit func(Row) error) (Cost, error) {
	var cost Cost
	err := c.call(approved.estimate.Purpose, func() error {
		q := c.query(approved.estimate.SQL)
		q.MaxBytesBilled = approved.estimate.CapBytes
		job, err := q.Run(ctx)
		if err != nil {
			return err
		}
		if cost, err = await(ctx, job); err != nil {
			return err
		}
		if c.billed += cost.BilledBytes; visit == nil {
			return nil
		}
		return readRows(ctx, job, visit)
	})
	return cost, err
}

func await(ctx context.Context, job *bigquery.Job) (Cost, error) {
	status, err := job.Wait(ctx)
	if ctx.Err() != nil {
		cleanup, done := context.WithTimeout(context.WithoutCancel(ctx), cancelWait)
		defer done()
		return Cost{}, errors.Join(ctx.Err(), job.Cancel(cleanup))
	}
	if err != nil {
		return Cost{}, err
	}
	if err := status.Err(); err != nil {
		return Cost{}, err
	}
	if status.Statistics == nil || !status.Done() {
		return Cost{}, errEmptyReply
	}
	details, ok := status.Statistics.Details.(*bigquery.QueryStatistics)
	if !ok {
		return Cost{}, errEmptyReply
	}
	return Cost{details.TotalBytesBilled, details.SlotMillis}, nil
}

func readRows(ctx context.Context, job *bigquery.Job, visit func(Row) error) error {
	rows, err := job.Read(ctx)
	if err != nil {
		return err
	}
	promised := rows.TotalRows
	for read := uint64(0); ; read++ {
		var cells []bigquery.Value
		switch err := rows.Next(&cells); {
		case errors.Is(err, iterator.Done) && read < promised:
			return errEmptyReply
		case errors.Is(err, iterator.Done):
			return nil
		case err != nil:
			return err
		}
		row := make(Row, len(cells))
		for i, cell := range cells {
			row[i].String, row[i].Valid = cell.(string)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}
