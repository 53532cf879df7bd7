package maintain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"floorplan/internal/advise"
	"floorplan/internal/apply"
	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/phrase"
	"floorplan/internal/plan"
	"floorplan/internal/record"
	"floorplan/internal/rent"
	"floorplan/internal/sample"
	"floorplan/internal/search"
	"floorplan/internal/table"
	"floorplan/internal/workload"
)

// ErrRival says that another optimizer has been rewriting the table out of its layout.
var ErrRival = errors.New("another optimizer is undoing floorplan's layout")

// rivalWear is the share of the order that another optimizer must have undone to stop a run.
const rivalWear = 0.1

// Job is one run.
type Job struct {
	Table table.Table
	// Rewrite gives the snapshot, the destination and how to write. The layout and sizes of its plan,
	// where set, replace the record's.
	Rewrite apply.Job
	Usage   workload.Usage
	Terms
	// Resume goes on although another optimizer has been at the table.
	Resume bool
}

// Result is what a run did or, in a dry run, would do.
type Result struct {
	Table  string        `json:"table"`
	Layout layout.Spec   `json:"layout"`
	Action record.Action `json:"action"`
	DryRun bool          `json:"dry_run"`
	// To is empty unless a new folder is written.
	To string `json:"to,omitempty"`
	// BytesRewritten is the size of the files that are replaced.
	BytesRewritten int64   `json:"bytes_rewritten"`
	TableBytes     int64   `json:"table_bytes"`
	Groups         []Group `json:"groups"`
	// Deferred says that more would pay than the budget allows.
	Deferred bool `json:"deferred"`
	// What the log reads per query, by partition and by min and max. Measured is zero in a dry run.
	Before    float64 `json:"bytes_per_query_before"`
	Predicted float64 `json:"bytes_per_query_predicted"`
	Measured  float64 `json:"bytes_per_query_measured,omitempty"`
	// QueriesPerDay is a guess if RateAssumed.
	QueriesPerDay float64 `json:"queries_per_day"`
	RateAssumed   bool    `json:"rate_assumed,omitempty"`
	// HorizonDays is the time that a rewrite has to pay: less than stated if writers soon undo it.
	HorizonDays float64 `json:"horizon_days"`
	// Drift is nil unless the log has come to want another layout.
	Drift  *Drift        `json:"drift,omitempty"`
	Ledger record.Ledger `json:"ledger"`
	// SparkSQL is as in apply.Result. Such a job leaves no record.
	SparkSQL string `json:"spark_sql,omitempty"`
}

// Script is the job that was asked for instead of a rewrite, if one was.
func (r Result) Script() string { return r.SparkSQL }

// Run rewrites what has worn down and pays to restore.
func Run(ctx context.Context, job Job) (Result, error) {
	if job.Rewrite.To != "" && slices.ContainsFunc(job.Rewrite.Snapshot.Files, func(f table.File) bool { return len(f.Buckets) > 0 }) {
		return Result{}, errors.New("a copy would lose the buckets that the table's lookups skip by: maintain it with --in-place")
	}
	// Beginning writes nothing, and finds a table or a destination that cannot be written before any work.
	replacement, err := job.Rewrite.Snapshot.Begin(ctx, table.Intent{CommitOptions: job.Rewrite.CommitOptions, To: job.Rewrite.To})
	if err != nil {
		return Result{}, err
	}
	defer replacement.Close(ctx) // nothing is staged in it
	n, err := job.survey(ctx)
	if err != nil {
		return Result{}, err
	}
	d, err := job.plan(ctx, n)
	if err != nil {
		return Result{}, err
	}
	result := job.result(n, d)
	j := journal{night: n, snapshot: job.Rewrite.Snapshot, action: result.Action, predicted: result.Predicted, settles: !d.deferred}
	switch {
	case len(d.groups) > 0:
		applied, err := job.rewrite(ctx, &j, d.groups)
		if result.DryRun, result.SparkSQL = job.Rewrite.DryRun || job.Rewrite.Emit, applied.SparkSQL; !result.DryRun {
			result.BytesRewritten, result.Ledger, result.Measured = applied.BytesRead, j.tally.ledger, j.tally.ledger.Last().Measured
		}
		return result, err
	case job.Rewrite.DryRun:
	case job.Rewrite.To == "" && (n.newDays > 0 || d.switched):
		var change table.Change
		if change.Record, err = j.note(ctx, change); err == nil {
			err = replacement.Commit(ctx, change)
		}
		result.Ledger, result.Measured = j.offered.ledger, result.Before
	default:
		result.Measured = result.Before
	}
	return result, err
}

// survey reads the metadata that the policy needs.
func (job Job) survey(ctx context.Context) (n *night, err error) {
	snapshot := job.Rewrite.Snapshot
	n = &night{Terms: job.orDefault(), budget: job.Rewrite.BudgetBytes, where: job.Rewrite.Where, usage: job.Usage}
	if n.record, err = record.Load(ctx, job.Table); err != nil {
		return nil, err
	}
	if n.table, err = measure.Footers(ctx, snapshot.Schema, snapshot.Files); err != nil {
		return nil, err
	}
	n.observe(time.Now())
	return n, nil
}

// plan settles the layout, and then chooses what to rewrite in it.
func (job Job) plan(ctx context.Context, n *night) (d decision, err error) {
	stated := job.Rewrite.Plan.Layout.Spec
	switch {
	case stated.Kind != "" && (!n.record.Exists() || stated.String() != n.record.Layout.Spec.String()):
		if _, err := keyColumns(stated, n.table.Schema); err != nil {
			return d, fmt.Errorf("layout %s: %w", stated, err)
		}
		return job.take(ctx, n, plan.Table{Layout: layout.Layout{Spec: stated}, Sizes: n.record.Sizes, Bloom: n.record.Bloom})
	case !n.record.Exists():
		return job.takeAdvice(ctx, n)
	case n.earlier.Settled == n.digest(record.Sizes(job.Rewrite.Snapshot, table.Change{})) && n.newDays == 0:
		return d, nil
	}
	if err := job.checkRivals(ctx, n); err != nil {
		return d, err
	}
	if job.resize(n); n.record.Mix == nil { // the user chose the layout, for queries like tonight's
		n.record.Mix = mixOf(n.table.Schema, n.logged)
	}
	if d, err = n.decide(ctx); err != nil || !d.drift.due() {
		return d, err
	}
	drift := d.drift
	d, err = job.takeAdvice(ctx, n)
	d.drift = drift
	return d, err
}

// takeAdvice is the one step of planning that samples the data.
func (job Job) takeAdvice(ctx context.Context, n *night) (decision, error) {
	options := advise.Options{
		Target: n.Engine, GroupRows: cmp.Or(job.Rewrite.Plan.Sizes.GroupRows, n.record.Sizes.GroupRows),
		FileBytes: job.Rewrite.FileBytes, Compression: job.Rewrite.Compression, MemoryBytes: job.Rewrite.MemoryBytes,
		Costs: rent.Stated{Prices: n.Prices}, LogDays: n.LogDays,
	}
	advice, err := advise.Run(ctx, []advise.Input{{Snapshot: job.Rewrite.Snapshot, Usage: job.Usage}}, options)
	if err != nil {
		return decision{}, err
	}
	if !advice[0].Layout.IsNone() || !n.record.Exists() {
		return job.take(ctx, n, advice[0].Plan)
	}
	// The sample has overruled the forecast: the files serve this log as well as any would.
	n.record.Mix, n.record.LostBytes, n.record.Losing = mixOf(n.table.Schema, n.logged), 0, false
	chosen, err := n.chooser().choose(ctx)
	return decision{choice: chosen}, err
}

func (job Job) take(ctx context.Context, n *night, planned plan.Table) (decision, error) {
	n.record = n.record.Adopt(planned)
	n.record.Runs, n.record.Mix = nil, mixOf(n.table.Schema, n.logged)
	job.resize(n)
	chosen, err := n.chooser().choose(ctx)
	return decision{choice: chosen, switched: true}, err
}

// resize puts the sizes and the codec that the user states in the record, and fills in those it lacks.
func (job Job) resize(n *night) {
	r, engine, size := &n.record, n.Engine, n.table.Size()
	r.Compression = cmp.Or(job.Rewrite.Compression, r.Compression)
	r.Sizes.GroupRows = cmp.Or(job.Rewrite.Plan.Sizes.GroupRows, r.Sizes.GroupRows)
	if r.FileBytes = cmp.Or(job.Rewrite.FileBytes, r.FileBytes); r.FileBytes != 0 {
		r.Sizes.FileRows, engine.FileBytes = 0, r.FileBytes
	}
	r.Sizes = search.CompleteSizes(r.Sizes, float64(size.Bytes)/float64(max(size.Rows, 1)), engine)
}

// checkRivals stops two optimizers from rewriting each other's work every night.
func (job Job) checkRivals(ctx context.Context, n *night) error {
	if job.Resume || n.worn < rivalWear {
		return nil
	}
	history, err := job.Table.History(ctx)
	var replaced int64
	for _, event := range slices.Backward(history) {
		if event.Ours {
			break
		}
		if event.Rewrite {
			replaced += max(event.BytesRemoved, event.BytesAdded)
		}
		// Compacting a few small files is no rivalry, whatever other writers have undone.
		if float64(replaced) > rivalWear*float64(n.table.Size().Bytes) {
			return fmt.Errorf("%w: %s by %s at %s replaced %s; turn it off for this table, then run once with --resume", ErrRival,
				event.Operation, cmp.Or(event.Writer, "an unnamed writer"), event.Time.UTC().Format(time.RFC3339), phrase.Plural(event.FilesRemoved, "file"))
		}
	}
	return err
}

func (job Job) result(n *night, d decision) Result {
	result := Result{
		Table: job.Rewrite.Snapshot.Name, Layout: n.record.Layout.Spec, Action: record.Kept, DryRun: job.Rewrite.DryRun,
		TableBytes: n.table.Size().Bytes, Groups: append([]Group{}, d.groups...), Deferred: d.deferred, Drift: d.drift,
		Before: n.read, Predicted: n.read, Ledger: n.record.Ledger,
		QueriesPerDay: n.queriesPerDay(), RateAssumed: n.assumedRate, HorizonDays: n.lifeDays(),
	}
	result.BytesRewritten, _ = d.totals()
	for _, g := range d.groups {
		result.Predicted += n.perQuery(g.forecast, n.logged) - n.perQuery(g.table.Files, n.logged)
	}
	switch {
	case d.rentLoses:
		result.Action = record.Stopped
	case len(d.groups) == 0:
	case d.switched:
		result.Action, result.To = record.Switched, job.Rewrite.To
	default:
		result.Action, result.To = record.Restored, job.Rewrite.To
	}
	return result
}

// rewrite carries the choice out. A dry run meets the same refusals, with the forecast's layouts.
func (job Job) rewrite(ctx context.Context, j *journal, groups []Group) (apply.Result, error) {
	rewrite, kept := job.Rewrite, j.record
	rewrite.Plan = plan.TableFor(rewrite.Snapshot, kept.Layout, kept.Sizes)
	rewrite.Plan.Bloom, rewrite.Compression, rewrite.Footers = kept.Bloom, kept.Compression, j.table
	j.record.Resume("")
	j.keep(&rewrite)
	for _, g := range groups {
		group := apply.Group{Layout: g.sketched}
		if j.chosen += g.Files; !rewrite.DryRun {
			var err error
			if group.Layout, err = j.fitToData(ctx, g.table, j.daysUntilMerged(g)); err != nil {
				return apply.Result{}, err
			}
		}
		for _, file := range g.table.Files {
			group.Files = append(group.Files, file.File)
		}
		rewrite.Groups = append(rewrite.Groups, group)
	}
	return apply.Run(ctx, rewrite)
}

// daysUntilMerged is how long a group's new files are likely to last: until as much again has been written.
func (n *night) daysUntilMerged(g Group) float64 {
	fresh := rowsOf(slices.DeleteFunc(slices.Clone(g.files), func(f *file) bool { return f.run != 0 }))
	fresh = min(fresh, n.record.Rows-n.earlier.Rows) // a copy-on-write update makes new files of old rows
	if fresh <= 0 || len(n.record.Runs) == 0 {
		return n.HorizonDays
	}
	return min(float64(rowsOf(g.files))/float64(fresh)*max(n.newDays, 1), n.HorizonDays)
}

// fitToData grows a learned layout's tree for one group, from a sample of its real rows, to serve
// the next days. Rewriting fits a curve by itself.
func (n *night) fitToData(ctx context.Context, group *measure.Table, days float64) (layout.Layout, error) {
	recorded := n.record.Layout
	if recorded.Spec.Kind != layout.Learned {
		return recorded, nil
	}
	keys, err := keyColumns(recorded.Spec, group.Schema)
	if err != nil {
		return recorded, err
	}
	drawn, err := sample.Draw(ctx, group, sample.Request{Columns: filterColumns(n.coming, keys...)})
	if err != nil {
		return recorded, err
	}
	problem := search.Problem{Sample: drawn, Scans: reaching(group, coming(n.logged, group.Schema, days, nearerFirst)), RowBytes: group.RowBytes(), Target: n.Engine, Sizes: n.record.Sizes}
	return fit(recorded, problem)
}
