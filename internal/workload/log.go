package workload

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"floorplan/internal/querylog"
	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/parse"
	"floorplan/internal/sql/resolve"
	"floorplan/internal/sql/script"
	"floorplan/internal/sql/tree"
)

// maxShapes bounds the parsed statements that a log keeps, at a few kilobytes each.
const maxShapes = 200_000

// Log is a query log, parsed but not yet tied to any table. The zero Log is empty and ready.
// Each shape is parsed once, and of its statements only a sample of the constants is kept.
type Log struct {
	// Now is what CURRENT_DATE means in statements without a time. It defaults to the log's last
	// time, and then to the present.
	Now time.Time

	shapes              []*shape
	byKey               map[string]*shape
	scripts             map[string]*tally
	views               views
	leftOut             map[querylog.Omission]int64
	entries, statements int
	first, last         time.Time
	keptBytes           int

	session script.Session
	current lex.Shape
	key     []byte
}

// shape is all the statements that have one Shape and ran in one namespace.
type shape struct {
	Shape
	number int
	// first is when its first statement ran.
	first     moment
	origin    resolve.Origin
	statement *tree.Statement
	err       error
	runs      runs
	// doubtful has the names that may be strings of another dialect.
	doubtful []string
	// alone counts the entries that consist of one such statement.
	alone tally
}

// tally counts the entries that are made of the same shapes.
type tally struct {
	shapes         []*shape
	entries, bytes int64
}

// Add takes in one entry, and returns the number that its scans will have as Scan.Query: entries
// count from 0, those left out included.
func (l *Log) Add(e querylog.Entry) int {
	l.prepare()
	number, count := l.entries, max(e.Runs, 1)
	l.entries++
	l.span(e.Ran)
	var buffer [1]*shape
	shapes := buffer[:0]
	if e.LeftOut == "" {
		shapes = l.addStatements(e, number, shapes)
	}
	if len(shapes) == 0 {
		l.leftOut[cmp.Or(e.LeftOut, querylog.NoQuery)] += count
		return number
	}
	t := l.tallyOf(shapes)
	t.entries, t.bytes = t.entries+count, t.bytes+e.Bytes
	if l.keptBytes > keptBudget {
		l.thin()
	}
	return number
}

func (l *Log) prepare() {
	if l.byKey == nil {
		l.byKey, l.scripts = map[string]*shape{}, map[string]*tally{}
		l.leftOut = map[querylog.Omission]int64{}
	}
}

// Define takes in a CREATE VIEW that is no part of the log, and counts as none of its entries.
func (l *Log) Define(e querylog.Entry) {
	l.prepare()
	var definitions Log
	definitions.Add(e)
	for _, defined := range definitions.views.definitions {
		l.views.define(defined[0])
	}
}

// Span gives the first and last times in the log, which are zero if it has none.
func (l *Log) Span() (first, last time.Time) { return l.first, l.last }

func (l *Log) span(ran time.Time) {
	if !ran.IsZero() && (l.first.IsZero() || ran.Before(l.first)) {
		l.first = ran
	}
	if ran.After(l.last) {
		l.last = ran
	}
}

// addStatements appends the shapes of an entry's statements, less those that are no queries.
func (l *Log) addStatements(e querylog.Entry, number int, shapes []*shape) []*shape {
	if len(e.SQL) > lex.MaxBytes {
		return append(shapes, l.refused(lex.ErrTooLong))
	}
	if d := cmp.Or(e.Dialect, lex.DuckDB); !e.Continues || d != l.session.Dialect {
		l.session.Reset(d, e.Namespace)
	}
	for statement := range l.session.Statements(e.SQL, e.Arguments) {
		origin := resolve.Origin{Dialect: l.session.Dialect, Namespace: l.session.Namespace, InScript: e.InScript || l.session.HasVariables()}
		l.statements++
		s := l.shapeOf(statement, origin, moment{e.Ran, l.statements})
		switch {
		case s == nil || errors.Is(s.err, parse.ErrNoQuery):
			continue
		case s.err == nil:
			l.keptBytes += s.runs.add(run{
				query: number, weight: max(e.Runs, 1), ran: e.Ran,
				rows: cmp.Or(e.WrittenRows, int64(l.current.Rows)), writtenBytes: e.WrittenBytes,
			}, &l.current)
		}
		shapes = append(shapes, s)
	}
	return shapes
}

// shapeOf parses a statement unless its shape is known. It returns nil for a view's definition.
func (l *Log) shapeOf(statement lex.Tokens, origin resolve.Origin, at moment) *shape {
	l.current.Load(origin.Dialect, statement)
	l.key = append(l.key[:0], l.current.Key...)
	for _, part := range []string{string(origin.Dialect), origin.Namespace[0], origin.Namespace[1]} {
		l.key = append(append(l.key, 0), part...)
	}
	if origin.InScript {
		l.key = append(l.key, 0)
	}
	l.key = l.views.appendVersions(l.key, l.current.Tokens)
	if s := l.byKey[string(l.key)]; s != nil {
		return s
	}
	if len(l.shapes) >= maxShapes {
		return l.refused(fmt.Errorf("the log has more than %d shapes: give a shorter one", maxShapes))
	}
	origin.Namespace = [2]string{strings.Clone(origin.Namespace[0]), strings.Clone(origin.Namespace[1])}
	s := &shape{origin: origin, first: at}
	switch s.statement, s.err = parse.Statement(origin.Dialect, l.current.Tokens); {
	case errors.Is(s.err, parse.ErrNoQuery):
		return nil
	case s.err != nil:
	case s.statement.Effect == tree.Define:
		l.views.define(newDefinition(&resolve.View{Statement: s.statement, Origin: origin}, statement, at))
		return nil
	case s.statement.Effect == tree.Read:
		s.Example = statement.String()
	}
	if s.Text = l.current.Tokens.Masked(); s.err != nil {
		s.Text = l.current.Tokens.Opening()
	}
	for _, name := range l.current.Tokens.Doubtful() {
		s.doubtful = append(s.doubtful, strings.ToLower(strings.Clone(name)))
	}
	return l.file(string(l.key), s)
}

// refused is the shape of all the statements that were not even looked at, for one reason.
func (l *Log) refused(reason error) *shape {
	if s := l.byKey[reason.Error()]; s != nil {
		return s
	}
	return l.file(reason.Error(), &shape{err: reason})
}

func (l *Log) file(key string, s *shape) *shape {
	s.number, s.alone.shapes = len(l.shapes), []*shape{s}
	l.byKey[key], l.shapes = s, append(l.shapes, s)
	return s
}

func (l *Log) tallyOf(shapes []*shape) *tally {
	if len(shapes) == 1 {
		return &shapes[0].alone
	}
	l.key = l.key[:0]
	for _, s := range shapes {
		l.key = binary.AppendUvarint(l.key, uint64(s.number))
	}
	t := l.scripts[string(l.key)]
	if t == nil {
		t = &tally{shapes: slices.Clone(shapes)}
		l.scripts[string(l.key)] = t
	}
	return t
}

func (l *Log) tallies() []*tally {
	var all []*tally
	for _, s := range l.shapes {
		if s.alone.entries > 0 {
			all = append(all, &s.alone)
		}
	}
	for _, t := range l.scripts {
		all = append(all, t)
	}
	return all
}

// thin halves the longest samples until the log is well within its budget.
func (l *Log) thin() {
	samples := make([]*runs, len(l.shapes))
	for i, s := range l.shapes {
		samples[i] = &s.runs
	}
	// What cannot be thinned is not counted, or else every later entry would try again.
	l.keptBytes = min(thin(samples, keptBudget*3/4, run.size), keptBudget*3/4)
}
