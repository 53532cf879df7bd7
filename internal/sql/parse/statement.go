// Package parse lowers a statement of any dialect to a tree.Statement. BigQuery, Postgres and
// DuckDB have parsers of their own; Spark, Trino and Snowflake are translated for DuckDB's.
//
// The parsers see only queries. What surrounds a query in INSERT, CREATE, MERGE and the rest
// varies much between engines and says little about reading, so it is taken off here, once.
package parse

import (
	"errors"
	"fmt"
	"strings"

	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
)

// ErrNoQuery marks a statement that reads and writes no rows, such as SHOW or DROP.
var ErrNoQuery = errors.New("not a query")

var housekeeping = strings.Fields(`abort add alter analyse analyze assert attach begin break checkpoint clear close cluster
	comment commit continue convert deallocate deny desc describe detach discard drop end export fetch fsck generate get grant
	import install iterate leave list listen load lock ls move msck notify open optimize pragma put raise reassign refresh reindex
	release remove reorg repair reset restore return revoke rm rollback savepoint show start truncate uncache undrop unlisten
	unset until vacuum`)

// Statement parses the tokens of a lex.Shape. Its errors quote no constant.
func Statement(d lex.Dialect, ts lex.Tokens) (*tree.Statement, error) {
	if err := ts.Check(d); err != nil {
		return nil, err
	}
	source := newSource(d, ts)
	statement := &tree.Statement{}
	query, err := unwrap(d, source.tokens, statement)
	if err != nil {
		return nil, err
	}
	source.inline = statement.Effect == tree.Define
	statement.Query, err = source.parse(query)
	return statement, err
}

// unwrap fills in a statement's effect, and returns a query that reads what it reads.
func unwrap(d lex.Dialect, ts lex.Tokens, s *tree.Statement) (lex.Tokens, error) {
	var with lex.Tokens
	if ts.Has(0, "with") {
		if verb := ts.Find(0, "select", "insert", "update", "delete", "merge"); verb < len(ts) && !ts.Has(verb, "select") {
			with, ts = ts[:verb], ts[verb:]
		}
	}
	var query lex.Tokens
	switch verb := ts.At(0); {
	case verb.Is("insert"):
		query = unwrapInsert(d, ts, s)
	case verb.Is("update"):
		query = unwrapUpdate(d, ts, s)
	case verb.Is("delete"):
		query = unwrapDelete(d, ts, s)
	case verb.Is("merge"):
		query = unwrapMerge(d, ts, s)
	case verb.Is("create", "cache", "declare"), ts.Has(0, "replace", "table"), ts.Has(0, "export", "data"):
		return unwrapCreate(d, ts, s)
	case verb.Is("copy", "unload"):
		return unwrapCopy(d, ts, s)
	case verb.Is("prepare"), verb.Is("explain") && ts[:min(len(ts), 3)].Contains("analyze", "analyse"):
		return unwrap(d, ts.From(ts.Find(1, "select", "with", "insert", "update", "delete", "merge")), s)
	case verb.Is("explain"), verb.Is(housekeeping...):
		return nil, ErrNoQuery
	case verb.Is("call", "execute", "exec", "do"):
		return nil, fmt.Errorf("%s runs SQL that is not in the log", strings.ToUpper(verb.Text))
	default:
		return ts, nil
	}
	if len(s.Target) == 0 || query == nil {
		return nil, fmt.Errorf("a form of %s that floorplan does not read", strings.ToUpper(ts[0].Text))
	}
	return lex.Concat(with, query), nil
}

// queryStart finds the query in a statement, from i on.
func queryStart(ts lex.Tokens, i int) int {
	for ; i < len(ts); i++ {
		i = ts.Find(i, "select", "with", "values", "from", "(")
		inner := i
		for ts.Has(inner, "(") {
			inner++
		}
		if ts.At(inner).Is("select", "with", "values", "from") {
			return i
		}
		i = ts.Close(i)
	}
	return len(ts)
}

// cutTail drops the clauses that follow the query in a write.
func cutTail(ts lex.Tokens) lex.Tokens {
	for i := 0; i < len(ts); i++ {
		i = ts.Find(i, "returning", "on", "with")
		if ts.Has(i, "returning") || ts.Has(i, "on", "conflict") || ts.Has(i, "with", "data") || ts.Has(i, "with", "no") {
			return ts[:i]
		}
	}
	return ts
}

// target reads the name that follows a verb and its noise words.
func target(d lex.Dialect, ts lex.Tokens, i int, s *tree.Statement) (start, end int) {
	for ts.At(i).Is("into", "from", "overwrite", "table", "only", "or", "replace", "ignore", "if", "not", "exists") {
		i++
	}
	i = min(i, len(ts))
	s.Target, end = ts.TableName(d, i)
	return i, end
}

func unwrapInsert(d lex.Dialect, ts lex.Tokens, s *tree.Statement) lex.Tokens {
	s.Effect = tree.Insert
	_, end := target(d, ts, 1, s)
	query := cutTail(ts.From(queryStart(ts, end)))
	switch {
	case ts[:min(len(ts), 3)].Contains("all", "first") && ts.Has(ts.Find(3, "select"), "select") && d == lex.Snowflake:
		s.Effect = tree.Store // It has several targets.
		return ts[ts.Find(3, "select", "with"):]
	case ts.Has(end, "table"):
		return lex.Concat(lex.SQL("SELECT * FROM"), ts[end+1:])
	case len(query) == 0:
		return nil
	case query.Has(0, "values") && query.Contains("select"):
		return lex.Concat(lex.SQL("SELECT"), query[1:])
	case query.Has(0, "values"):
		return lex.SQL("SELECT NULL")
	}
	return query
}

// unwrapCreate reads CREATE … AS query, and the like.
func unwrapCreate(d lex.Dialect, ts lex.Tokens, s *tree.Statement) (lex.Tokens, error) {
	kind := ts.Find(0, "table", "view", "model", "data", "function", "macro", "procedure", "task", "cursor")
	as := ts.Find(kind, "as")
	if ts.Has(kind, "cursor") {
		as = ts.Find(kind, "for")
	}
	start := queryStart(ts, as)
	if ts.At(kind).Is("function", "macro", "procedure", "task") || ts.Has(kind+1, "function") || start >= len(ts) {
		return nil, ErrNoQuery
	}
	if ts.At(kind).Is("table", "view") {
		_, end := target(d, ts, kind+1, s)
		if s.Effect = tree.Store; ts.Has(kind, "view") && !ts.Has(kind-1, "materialized") {
			s.Effect = tree.Define
		}
		if ts.Has(end, "(") {
			for _, column := range ts.Inside(end).Split(",") {
				s.Columns = append(s.Columns, column.At(0).Name())
			}
		}
		if len(s.Target) == 0 {
			return nil, errors.New("CREATE without a name")
		}
	}
	return cutTail(ts[start:]), nil
}

// unwrapCopy reads the forms that export a query or a table, and those that load a table.
func unwrapCopy(d lex.Dialect, ts lex.Tokens, s *tree.Statement) (lex.Tokens, error) {
	if open := ts.Find(1, "("); ts.At(open+1).Is("select", "with", "from") && (open == 1 || !ts.At(2).Named()) {
		return ts.Inside(open), nil
	}
	start, end := target(d, ts, 1, s)
	if len(s.Target) == 0 { // Snowflake's COPY INTO @stage FROM table
		start, end = target(d, ts, ts.Find(1, "from"), s)
		ts = lex.Concat(ts[:end], lex.SQL("TO"))
	}
	switch {
	case len(s.Target) == 0:
		return nil, errors.New("a form of COPY that floorplan does not read")
	case ts.Has(ts.Find(end, "to", "from"), "to"):
		s.Target = nil
		return lex.Concat(lex.SQL("SELECT * FROM"), ts[start:end]), nil
	}
	s.Effect = tree.Insert
	return lex.SQL("SELECT NULL"), nil
}
