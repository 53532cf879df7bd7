package advisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/findings"
	"floorplan/internal/phrase"
	"floorplan/internal/progress"
	"floorplan/internal/querylog"
	"floorplan/internal/sql/lex"
	"floorplan/internal/workload"
)

// Exports is a folder of exports, read, with its jobs bound to its tables.
type Exports struct {
	Catalog *catalog.Catalog
	// stored are the tables to advise, in the order in which they were bound.
	stored  []*catalog.Table
	binding *workload.Binding
	// jobs is by Scan.Query.
	jobs        []Job
	projects    []string
	first, last time.Time
	coverage    workload.Coverage
	findings    []findings.Finding
}

// Read reads a folder of exports.
func Read(ctx context.Context, dir string) (*Exports, error) {
	folder, err := catalog.OpenFolder(dir)
	if err != nil {
		return nil, err
	}
	e := &Exports{findings: []findings.Finding{}}
	if e.Catalog, err = catalog.Load(folder); err != nil {
		return nil, err
	}
	if e.chooseTables(); e.stored == nil && len(e.findings) == 0 {
		return nil, fmt.Errorf("the exports in %s describe no table: export the columns view again", dir)
	}
	var log workload.Log
	if err := e.readJobs(ctx, folder, &log); err != nil {
		return nil, err
	}
	e.bind(&log)
	if e.coverage.Total > 0 && e.coverage.Understood == 0 {
		return nil, fmt.Errorf("no job in %s was understood (%s): check that the jobs have a query column, and that the columns are those of their tables",
			dir, e.coverage.Reasons[0].Reason)
	}
	if e.coverage.Total == 0 {
		progress.Warn(ctx, "the jobs hold no query that ran, so the tables are audited but not advised")
	}
	if folder.Cut != nil {
		message := fmt.Sprintf("%s: exactly 100 rows, which is where bq query stops by default, so the export may be truncated.", phrase.List(folder.Cut))
		e.findings = append(e.findings, findings.Finding{Code: ExportTruncated, Message: message, Cure: "Export again with --max_rows=100000000."})
		progress.Warn(ctx, "%s", message)
	}
	return e, nil
}

// chooseTables leaves out views, and reports each family of daily tables once instead of advising each.
func (e *Exports) chooseTables() {
	const family = 10
	stem := func(t *catalog.Table) (string, bool) {
		name := t.Name.String()
		at := max(0, len(name)-len("20060102"))
		_, err := time.Parse("20060102", name[at:])
		return name[:at], err == nil
	}
	shards := map[string]int{}
	for _, t := range e.Catalog.Tables {
		if prefix, dated := stem(t); dated {
			shards[prefix]++
		}
	}
	for _, t := range e.Catalog.Tables {
		if prefix, dated := stem(t); t.Stored() && t.Columns != nil && (!dated || shards[prefix] < family) {
			e.stored = append(e.stored, t)
		}
	}
	for _, prefix := range slices.Sorted(maps.Keys(shards)) {
		if shards[prefix] >= family {
			e.findings = append(e.findings, findings.Finding{
				Code:    DateSharded,
				Message: fmt.Sprintf("%s* is %s, one for each day, which are not advised one by one.", prefix, phrase.Plural(shards[prefix], "table")),
				Cure:    "One table partitioned by day plans faster and can be clustered once: `bq partition` makes it.",
			})
		}
	}
}

func (e *Exports) readJobs(ctx context.Context, folder *catalog.Folder, log *workload.Log) error {
	step := progress.Start(ctx, "Reading jobs", 0)
	defer step.Done()
	owners := map[string]bool{}
	for _, t := range e.Catalog.Tables {
		owners[t.Name.Project] = true
	}
	seen, projects := map[uint64]bool{}, map[string]string{}
	err := folder.EachJob(func(entry querylog.Entry) error {
		job := jobOf(entry.Record)
		if id := entry.Record.Text("job_id"); id != "" {
			key := xxh3.HashString(job.Project + ":" + id)
			if seen[key] {
				return nil
			}
			seen[key] = true
		}
		if _, known := projects[job.Project]; !known {
			projects[strings.Clone(job.Project)] = strings.Clone(job.Project)
		}
		job.Project = projects[job.Project] // one copy, which keeps no record alive
		entry.Dialect, entry.Namespace = lex.BigQuery, namespaceOf(entry.Record, job.Project, owners)
		log.Add(entry)
		e.jobs = append(e.jobs, job)
		step.Add(1)
		return cmp.Or(entry.Record.Err(), ctx.Err())
	})
	delete(projects, "")
	e.projects = append([]string{}, slices.Sorted(maps.Keys(projects))...)
	if !slices.ContainsFunc(e.jobs, func(job Job) bool { return job.Bytes > 0 }) {
		for i := range e.jobs {
			e.jobs[i].Free = false // a column of zeros is a column of unknowns
		}
	}
	return err
}

func jobOf(r *querylog.Record) Job {
	const billed, processed = "total_bytes_billed", "total_bytes_processed"
	job := Job{
		Project: r.Text("project_id"), Bytes: cmp.Or(r.Int(billed), r.Int(processed)),
		SlotMillis: r.Int("total_slot_ms"), Reserved: r.Text("reservation_id") != "",
	}
	job.Free = job.Bytes == 0 && r.Text(billed, processed) != ""
	return job
}

// namespaceOf completes a job's table names. The view lacks its default project and dataset, but
// the tables that it read betray them.
func namespaceOf(r *querylog.Record, project string, owners map[string]bool) (namespace [2]string) {
	if projects := slices.Compact(r.Texts("referenced_tables.project_id")); len(projects) == 1 {
		namespace[0] = projects[0]
	} else if owners[project] || projects != nil {
		namespace[0] = project
	}
	if datasets := slices.Compact(r.Texts("referenced_tables.dataset_id")); len(datasets) == 1 {
		namespace[1] = datasets[0]
	}
	return namespace
}

// bind also gives the log the views, so that a query of one counts against the tables beneath it.
func (e *Exports) bind(log *workload.Log) {
	for _, t := range e.Catalog.Tables {
		if t.Kind == "VIEW" && t.DDL != "" {
			log.Define(querylog.Entry{SQL: t.DDL, Dialect: lex.BigQuery, Namespace: [2]string{t.Name.Project}})
		}
	}
	tables := make([]workload.Table, len(e.stored))
	for i, t := range e.stored {
		tables[i] = workload.Table{Name: t.Name.String(), Schema: t.Schema}
	}
	e.binding = log.Bind(tables...)
	e.coverage = e.binding.Coverage()
	e.first, e.last = log.Span()
}

// profile studies a table. One whose queries cannot be bound is taken to have none.
func (e *Exports) profile(t *catalog.Table) *profile {
	var usage workload.Usage
	var err error
	if at := slices.Index(e.stored, t); at >= 0 && e.binding.Mentions(at) {
		usage, err = e.binding.Usage(at)
	}
	if err == nil || errors.Is(err, workload.ErrNotRead) && usage.Scans == nil {
		return newProfile(t, usage, e.jobs)
	}
	p := newProfile(t, workload.Usage{}, nil)
	p.assume("Its jobs are left out: %v.", err)
	return p
}

// SampleColumns lists the columns that a sample of a table needs: those that a layout might use.
func (e *Exports) SampleColumns(t *catalog.Table) []string {
	p := e.profile(t)
	var names []string
	for _, c := range t.Columns {
		if c.Sampled() && p.columns[p.leaf(c.Name)] != nil {
			names = append(names, c.Name)
		}
	}
	return names
}

// Query is a logged statement that only reads. Shape is its text with the constants masked.
type Query struct{ SQL, Project, Shape string }

// Costliest gives one query of each shape that reads a table, by what all its runs cost.
func (e *Exports) Costliest(t *catalog.Table) []Query {
	p := e.profile(t)
	apportion([]*profile{p}, e.jobs, Prices{}.OrDefault())
	var queries []Query
	dollars := map[string]float64{}
	for _, r := range p.reads {
		if _, seen := dollars[r.Shape.Text]; !seen && r.Shape.Example != "" {
			queries = append(queries, Query{r.Shape.Example, r.job.Project, r.Shape.Text})
		}
		dollars[r.Shape.Text] += r.Weight * r.dollars
	}
	slices.SortStableFunc(queries, func(a, b Query) int { return cmp.Compare(dollars[b.Shape], dollars[a.Shape]) })
	return queries
}
