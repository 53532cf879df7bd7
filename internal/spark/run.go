package spark

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/pq"
	"floorplan/internal/progress"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// Session runs SQL on a cluster.
type Session interface {
	Exec(ctx context.Context, statement string) error
	// Query returns the cells of at least one row, as text.
	Query(ctx context.Context, query string) ([][]string, error)
	// Close cancels whatever still runs, even when ctx is cancelled.
	Close(ctx context.Context) error
}

// Written is a new file, checked and ready to be staged.
type Written struct {
	storage.Object
	Rows int64
	// Fences are the rows' values of the layout's fences.
	Fences []value.Value
}

// Run has the cluster write the rows to a folder, which it empties first. The files come in layout order.
func (p *Program) Run(ctx context.Context, session Session, store storage.Store, folder string) ([]Written, error) {
	if p.live == 0 {
		return nil, nil
	}
	to, err := addressOf(folder)
	if err != nil {
		return nil, err
	}
	var c cut
	err = during(ctx, "Placing rows on Spark", func() (err error) {
		c, err = p.place(ctx, session)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := during(ctx, "Rewriting on Spark", func() error { return execAll(ctx, session, p.writeFolder(to, c)) }); err != nil {
		progress.Warn(ctx, "nothing that Spark was writing is committed; its folder is removed, but if its last tasks make it again, delete %s", folder)
		return nil, err
	}
	if !p.SkipCheck {
		err = during(ctx, "Checking on Spark", func() error {
			_, err := session.Query(ctx, p.check("floorplan_target"))
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return p.verify(ctx, store, folder, c)
}

func during(ctx context.Context, label string, do func() error) error {
	defer progress.Start(ctx, label, 0).Done()
	return do()
}

// place decides the cut, and leaves the session knowing where its files start.
func (p *Program) place(ctx context.Context, session Session) (cut, error) {
	if err := execAll(ctx, session, p.setup); err != nil {
		return cut{}, err
	}
	counts, err := p.countThere(ctx, session)
	if err != nil {
		return cut{}, err
	}
	c, err := p.cut(counts)
	if err != nil {
		return cut{}, err
	}
	return c, execAll(ctx, session, p.findStarts(c))
}

func execAll(ctx context.Context, session Session, statements []string) error {
	for _, statement := range statements {
		if err := session.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// taskFile matches a file that a task has committed, below the job's folder.
var taskFile = regexp.MustCompile(`^part-(\d+)-[^/]*\.parquet$`)

// verify reads every new footer, and holds it to the cut and to the table's fields.
func (p *Program) verify(ctx context.Context, store storage.Store, folder string, c cut) ([]Written, error) {
	objects, err := store.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	written := make([]Written, len(c.files))
	for _, object := range objects {
		name, _ := storage.Below(folder, object.Location)
		if match := taskFile.FindStringSubmatch(name); match != nil {
			task, err := strconv.Atoi(match[1])
			if err != nil || task >= len(written) || written[task].Location != "" {
				return nil, fmt.Errorf("the cluster wrote %s, which the job did not ask for", object.Location)
			}
			written[task] = Written{object, c.files[task].rows, c.files[task].first[:p.Placer.Fences()]}
		}
	}
	if missing := slices.IndexFunc(written, func(w Written) bool { return w.Location == "" }); missing >= 0 {
		return nil, fmt.Errorf("file %d of %d is not in %s: every worker and this machine must see the same storage there", missing+1, len(written), folder)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for _, w := range written {
		group.Go(func() error { return p.verifyFooter(ctx, store, w, c) })
	}
	return written, group.Wait()
}

func (p *Program) verifyFooter(ctx context.Context, store storage.Store, w Written, c cut) error {
	f, err := pq.Open(ctx, table.File{Location: w.Location, Size: w.Size, Open: table.Opener(store, w.Location)}, nil)
	if err != nil {
		return err
	}
	defer f.Close()
	switch groups := (w.Rows + c.groupRows - 1) / c.groupRows; {
	case f.Rows() != w.Rows:
		return fmt.Errorf("the cluster wrote %d rows to %s, and should have written %d", f.Rows(), w.Location, w.Rows)
	case !sameFields(f.Fields(), p.fields, true):
		return refuse("the cluster changed a column's type, name or field id in %s", w.Location)
	case int64(f.Groups()) != groups:
		return fmt.Errorf("the cluster wrote %d row groups to %s, not %d: it needs Spark 4.1 or later, and memory for a row group in each task", f.Groups(), w.Location, groups)
	}
	return nil
}
