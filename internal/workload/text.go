package workload

import (
	"errors"
	"fmt"
	"time"

	"floorplan/internal/predicate"
	"floorplan/internal/schema"
	"floorplan/internal/sql/filter"
	"floorplan/internal/sql/fold"
	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/parse"
	"floorplan/internal/sql/resolve"
)

// Filter reads a condition in DuckDB's dialect. It is an error unless the filter passes exactly
// the rows that the condition does.
func Filter(text string, s schema.Schema) (predicate.Filter, error) {
	condition := lex.Scan(lex.DuckDB, text, nil)
	if err := condition.Check(lex.DuckDB); err != nil {
		return predicate.Filter{}, err
	} else if len(condition) == 0 || condition.Contains("select", "values") {
		return predicate.Filter{}, errors.New("expected a condition such as day >= '2026-01-01', without subqueries")
	}
	var shape lex.Shape
	shape.Load(lex.DuckDB, lex.Concat(lex.SQL("SELECT NULL WHERE ("), condition, lex.SQL(")")))
	statement, err := parse.Statement(lex.DuckDB, shape.Tokens)
	if err != nil {
		return predicate.Filter{}, err
	}
	where := statement.Query.Where.Normal()
	for _, column := range where.Columns() {
		if _, err := s.Key(column.Path); err != nil {
			return predicate.Filter{}, err
		}
	}
	env := fold.Env{Dialect: lex.DuckDB, Slots: shape.Constants().Unpack(), Now: time.Now().UTC()}
	exact, inexact := filter.Compile(lex.DuckDB, where.Conjuncts(), s).Exactly(env)
	if inexact != "" {
		return exact, fmt.Errorf("cannot tell which rows meet %s: compare columns with constants of their own type", inexact)
	}
	return exact, nil
}

// SwapTable rewrites a BigQuery statement to read another table wherever it reads project.dataset.name.
// replacement is written as given. It reports whether the statement names the table at all.
func SwapTable(statement string, table []string, replacement string) (string, bool) {
	ts := lex.Scan(lex.BigQuery, statement, nil)
	var out lex.Tokens
	swapped := false
	for i := 0; i < len(ts); {
		name, end := ts.TableName(lex.BigQuery, i)
		if len(name) < 2 || len(name) > len(table) || !resolve.Agree(name, table) || !ts.At(i-1).Is("from", "join", ",", "(") {
			out, i = append(out, ts[i]), i+1
			continue
		}
		out = append(out, lex.Token{Kind: lex.Word, Spaced: true, Text: replacement})
		// Columns may be qualified by the old name.
		if ts.Alias(end) == nil {
			out = append(out, lex.SQL("AS `"+name[len(name)-1]+"`")...)
		}
		i, swapped = end, true
	}
	return out.String(), swapped
}
