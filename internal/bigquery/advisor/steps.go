package advisor

import (
	"cmp"
	"fmt"
	"slices"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/ddl"
	"floorplan/internal/phrase"
	"floorplan/internal/workload"
)

// prescribe writes what the user has to run.
func (p *profile) prescribe(a *Advice, index *catalog.Index, s settings) error {
	d, cost := a.Design, "It should cost about "+phrase.Money(a.OneTimeDollars)+"."
	add := func(file, purpose, text string) {
		a.Steps = append(a.Steps, Step{File: file, Purpose: purpose, Text: text})
	}
	switch a.Change {
	case Migrate:
		if days, _ := p.wantedExpiry(a, s); days == 0 && p.expiryDays() > 0 {
			cost += fmt.Sprintf(" Today's partitions expire after %s, and the new table's will not: --expire-days adds that step.", phrase.Plural(p.expiryDays(), "day"))
		}
		const growth = 2 // of the table, between its export and its migration
		script, err := ddl.Migration(p.Table, d, cost, int64(growth*p.scansToChange(d)*max(p.bytes, largeBytes)))
		if err != nil {
			return err
		}
		add(MigrateFile, "Copy the rows into a new table, compare the two and swap them, keeping the original. "+cost, script)
	case InPlace:
		add(ReclusterFile, "Change the clustering in place. It is free, and orders only the rows that come later.", ddl.Recluster(p.Name, d.Cluster))
		add(ResortFile, "Order today's rows too, which ends their long-term storage price. "+cost, ddl.Resort(p.Table, d.Cluster))
	}
	if a.Change != Unchanged {
		a.DDL, a.Settings = ddl.Create(p.Table, d), ddl.Settings(p.Table, d)
	}
	if index != nil {
		add(IndexFile, "Build the search index. Its storage is billed, and Standard edition cannot use it.", ddl.Index(p.Table, *index))
	}
	if p.shouldRequireFilter(d) {
		a.Steps = append(a.Steps, p.requireFilterStep(d.Partition.Column, s))
	}
	if days, why := p.wantedExpiry(a, s); days > 0 {
		add(ExpiryFile, fmt.Sprintf("%s It DELETES every row whose %s is over %s old, at once and from then on.",
			why, d.Partition.Column, phrase.Plural(days, "day")), ddl.Expire(p.Name, days))
	}
	return nil
}

// shouldRequireFilter holds where most queries would pass, and where a migration loses the option.
func (p *profile) shouldRequireFilter(d catalog.Design) bool {
	if !d.Partition.Exists() {
		return false
	}
	if p.RequiresFilter() {
		return d.Partition != p.Today.Partition
	}
	return p.bytes >= largeBytes
}

func (p *profile) wantedExpiry(a *Advice, s settings) (days float64, why string) {
	by := a.Design.Partition
	switch {
	case by.Grain == "":
		return 0, ""
	case s.expireDays > 0 && (a.Change == Migrate || s.expireDays != p.expiryDays()):
		return s.expireDays, "Set the expiry that you asked for."
	case a.Change == Migrate && by.Column == p.Today.Partition.Column:
		return p.expiryDays(), "Restore the original's expiry, which the migration leaves off."
	}
	return 0, ""
}

// rejected lists the shapes that have no filter which prunes on a column, the commonest first.
func (p *profile) rejected(column string) []Rejected {
	leaf := p.leaf(column)
	var shapes []Rejected
	place, counted := map[*workload.Shape]int{}, map[int]bool{}
	for _, r := range p.reads {
		if r.prunesOn(leaf) || counted[r.Query] {
			continue
		}
		if _, seen := place[r.Shape]; !seen {
			place[r.Shape], shapes = len(shapes), append(shapes, Rejected{Shape: r.Shape.Text})
		}
		shapes[place[r.Shape]].Queries += r.Weight
		counted[r.Query] = true
	}
	slices.SortStableFunc(shapes, func(a, b Rejected) int { return cmp.Compare(b.Queries, a.Queries) })
	return shapes
}

func (p *profile) requireFilterStep(column string, s settings) Step {
	step := Step{File: RequireFilterFile, Text: ddl.RequireFilter(p.Name), Rejects: p.rejected(column), Projects: s.projects}
	effect := "It would reject no logged query."
	if step.Rejects != nil {
		effect = fmt.Sprintf("It would reject %s, to be fixed first.", phrase.Plural(len(step.Rejects), "logged query shape"))
	}
	seen := "Jobs that were not exported are not counted."
	if len(s.projects) > 0 {
		seen = "Only the jobs of " + phrase.List(s.projects) + " were seen."
	}
	if s.unread > 0 {
		seen += fmt.Sprintf(" It may also reject any of the %s that floorplan could not read.", phrase.Plural(s.unread, "job"))
	}
	step.Purpose = phrase.Sentences("Later, and on its own, require a filter on "+column+".", effect, seen)
	return step
}
