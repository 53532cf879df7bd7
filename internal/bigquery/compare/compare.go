// Package compare proves a design: it builds it in a scratch dataset, runs a table's costliest
// queries there and on the table itself, and reports what BigQuery billed.
package compare

import (
	"context"
	"errors"
	"fmt"

	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/client"
	"floorplan/internal/bigquery/ddl"
	"floorplan/internal/progress"
)

// Trial is what to compare.
type Trial struct {
	Catalog   *catalog.Catalog
	Table     *catalog.Table
	Candidate catalog.Design
	// Queries are in order of cost. The first Top of them that can be run again are.
	Queries []advisor.Query
	Top     int
	// Flat adds a copy with no layout, which shows what today's already saves.
	Flat bool
	// Scratch names the dataset to create. Keep leaves it for its tables to expire.
	Scratch string
	Keep    bool
}

// Costs are measured, from finished jobs.
type Costs struct {
	Shape     string       `json:"shape,omitempty"`
	Today     client.Cost  `json:"today"`
	Candidate client.Cost  `json:"candidate"`
	Flat      *client.Cost `json:"flat,omitempty"`
}

// Result is a finished comparison.
type Result struct {
	Table       string  `json:"table"`
	TodayLayout string  `json:"layout_today"`
	Layout      string  `json:"layout"`
	Queries     []Costs `json:"queries"`
	Total       Costs   `json:"total"`
	// BilledBytes is what the comparison itself cost.
	BilledBytes int64 `json:"billed_bytes"`
	// Scratch is the dataset, if it was kept.
	Scratch string `json:"scratch_dataset,omitempty"`
}

// Run only reads the table. All that it writes is in the scratch dataset.
func Run(ctx context.Context, c *client.Client, trial Trial) (result Result, err error) {
	r := run{Trial: trial, client: c}
	if err := r.chooseQueries(ctx); err != nil {
		return Result{}, err
	}
	owner, batches, err := r.survey(ctx)
	if err != nil {
		return Result{}, err
	}
	if r.scratch, err = c.CreateScratch(ctx, trial.Scratch, owner); err != nil {
		return Result{}, err
	}
	defer func() {
		if trial.Keep && err == nil {
			result.Scratch = c.Project + "." + trial.Scratch
		} else if err := r.scratch.Delete(ctx); err != nil {
			progress.Warn(ctx, "%v; its tables expire in a day", err)
		}
	}()
	copies, err := r.build(ctx, batches)
	if err != nil {
		return Result{}, err
	}
	return r.measure(ctx, append([]catalog.Name{trial.Table.Name}, copies...))
}

type run struct {
	Trial
	client  *client.Client
	scratch client.Scratch
	chosen  []advisor.Query
}

// chooseQueries passes over those that no longer run, such as ones that had parameters.
func (r *run) chooseQueries(ctx context.Context) error {
	for _, q := range r.Queries {
		if len(r.chosen) == r.Top {
			break
		}
		text, err := r.retarget(q, r.Table.Name)
		if err == nil {
			if _, err = r.client.DryRun(ctx, client.Query{Purpose: "its dry run failed", SQL: text}); err != nil && !errors.Is(err, client.ErrRefused) {
				return err
			}
		}
		if err != nil {
			progress.Warn(ctx, "passing over %.60s: %v", q.Shape, err)
			continue
		}
		r.chosen = append(r.chosen, q)
	}
	if r.chosen == nil {
		return fmt.Errorf("no logged SELECT of %s can be run again: export the jobs of a project that queries it by name", r.Table.Name)
	}
	return nil
}

// survey learns who is asking, and the batches in which the candidate must be filled.
func (r *run) survey(ctx context.Context) (owner string, batches []ddl.Batch, err error) {
	queries := []client.Query{{Purpose: "find who will own the scratch dataset", SQL: "SELECT SESSION_USER()"}}
	if p := r.Candidate.Partition; p.Exists() {
		queries = append(queries, client.Query{Purpose: "list the candidate's partitions", SQL: ddl.Batches(r.Table, p)})
	} else {
		batches = []ddl.Batch{{}}
	}
	visits := []func(client.Row){
		func(row client.Row) { owner = row[0].String },
		func(row client.Row) {
			batches = append(batches, ddl.Batch{First: row[0].String, Last: row[1].String, HasNulls: row[2].String})
		},
	}
	approved, err := r.client.Approve(ctx, queries...)
	for i := 0; i < len(approved) && err == nil; i++ {
		_, err = r.client.Run(ctx, approved[i], func(row client.Row) error {
			visits[i](row)
			return nil
		})
	}
	if err == nil && (owner == "" || batches == nil) {
		err = fmt.Errorf("BigQuery named no user, or found no rows in %s: there is nothing to compare", r.Table.Name)
	}
	return owner, batches, err
}

// build makes the candidate, and then the flat copy if one is wanted.
func (r *run) build(ctx context.Context, batches []ddl.Batch) ([]catalog.Name, error) {
	candidate, err := r.scratch.CreateTable(ctx, "candidate", r.Table.Name, r.Candidate)
	if err != nil {
		return nil, err
	}
	copies := []catalog.Name{candidate}
	var queries []client.Query
	for _, batch := range batches {
		queries = append(queries, client.Query{Purpose: "fill the candidate", SQL: ddl.Insert(r.Table, candidate, r.Candidate.Partition, batch)})
	}
	if r.Flat {
		flat, err := r.scratch.CreateTable(ctx, "flat", r.Table.Name, catalog.Design{})
		if err != nil {
			return nil, err
		}
		copies = append(copies, flat)
		queries = append(queries, client.Query{Purpose: "fill the flat copy", SQL: ddl.Insert(r.Table, flat, catalog.Partitioning{}, ddl.Batch{})})
	}
	_, err = r.runAll(ctx, "Copying the table", queries)
	return copies, err
}

// measure runs each query on today's table, the candidate and any flat copy, in that order.
func (r *run) measure(ctx context.Context, tables []catalog.Name) (Result, error) {
	var queries []client.Query
	for i, q := range r.chosen {
		for _, name := range tables {
			text, err := r.retarget(q, name)
			if err != nil {
				return Result{}, err
			}
			queries = append(queries, client.Query{Purpose: fmt.Sprintf("run query %d on %s", i+1, name), SQL: text})
		}
	}
	costs, err := r.runAll(ctx, "Running the queries", queries)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Table: r.Table.Name.String(), TodayLayout: r.Table.Today.Spec().String(), Layout: r.Candidate.Spec().String(),
		BilledBytes: r.client.Billed(),
	}
	totals := make([]client.Cost, len(tables))
	for i, cost := range costs {
		totals[i%len(tables)].BilledBytes += cost.BilledBytes
		totals[i%len(tables)].SlotMillis += cost.SlotMillis
	}
	for i, q := range r.chosen {
		result.Queries = append(result.Queries, r.costs(q.Shape, costs[i*len(tables):]))
	}
	result.Total = r.costs("", totals)
	return result, nil
}

func (r *run) costs(shape string, byTable []client.Cost) Costs {
	costs := Costs{Shape: shape, Today: byTable[0], Candidate: byTable[1]}
	if r.Flat {
		costs.Flat = &byTable[2]
	}
	return costs
}

func (r *run) runAll(ctx context.Context, label string, queries []client.Query) ([]client.Cost, error) {
	approved, err := r.client.Approve(ctx, queries...)
	if err != nil {
		return nil, err
	}
	step := progress.Start(ctx, label, int64(len(approved)))
	defer step.Done()
	costs := make([]client.Cost, len(approved))
	for i := range approved {
		if costs[i], err = r.client.Run(ctx, approved[i], nil); err != nil {
			return nil, err
		}
		step.Add(1)
	}
	return costs, nil
}
