package parse

import (
	"slices"

	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
)

// unwrapDelete turns DELETE FROM t USING u WHERE c into SELECT NULL FROM t, u WHERE c.
func unwrapDelete(d lex.Dialect, ts lex.Tokens, s *tree.Statement) lex.Tokens {
	s.Effect, ts = tree.Delete, cutTail(ts)
	start, _ := target(d, ts, 1, s)
	end := ts.Find(start, "using", "where")
	return selectRows(nil, ts[start:end], ts[end:])
}

// unwrapUpdate turns UPDATE t SET a = x FROM u WHERE c into SELECT x FROM t, u WHERE c.
func unwrapUpdate(d lex.Dialect, ts lex.Tokens, s *tree.Statement) lex.Tokens {
	s.Effect, ts = tree.Update, cutTail(ts)
	start, _ := target(d, ts, 1, s)
	set := ts.Find(start, "set")
	if set == len(ts) {
		return nil
	}
	end := ts.Find(set, "from", "where")
	for ts.Has(end-1, "distinct", "from") {
		end = ts.Find(end+1, "from", "where")
	}
	return selectRows(assigned(ts[set+1:end]), ts[start:set], ts[end:])
}

// selectRows reads values from a table and from any others that rest joins to it.
func selectRows(values []lex.Tokens, table, rest lex.Tokens) lex.Tokens {
	query := lex.SQL("SELECT NULL")
	for _, v := range values {
		if len(v) > 0 && !v.Has(0, "default") {
			query = append(append(query, lex.SQL(",")...), v...)
		}
	}
	if rest.At(0).Is("using", "from") {
		rest = lex.Concat(lex.SQL(","), rest[1:])
	}
	return lex.Concat(query, lex.SQL("FROM"), table, rest)
}

// assigned lists the right-hand sides of a = x, b = y.
func assigned(assignments lex.Tokens) []lex.Tokens {
	var values []lex.Tokens
	for _, assignment := range assignments.Split(",") {
		values = append(values, assignment.From(assignment.Find(0, "=")+1))
	}
	return values
}

// unwrapMerge turns MERGE into a join that keeps the unmatched rows of whichever sides it acts on.
func unwrapMerge(d lex.Dialect, ts lex.Tokens, s *tree.Statement) lex.Tokens {
	s.Effect, ts = tree.Merge, cutTail(ts)
	start, _ := target(d, ts, max(1, slices.IndexFunc(ts[:min(len(ts), 5)], func(t lex.Token) bool { return t.Is("into") })), s)
	using := ts.Find(start, "using")
	when := ts.Find(using, "when")
	if when == len(ts) {
		return nil
	}
	source := ts[using+1 : when]
	var values, unmatched []lex.Tokens
	keepTarget, keepSource := false, false
	for _, clause := range ts[when+1:].Split("when") {
		bySource := clause.Has(0, "not", "matched", "by", "source")
		keepTarget, keepSource = keepTarget || bySource, keepSource || !bySource && clause.Has(0, "not")
		then := clause.Find(0, "then")
		condition := clause[:then].From(clause.Find(0, "and") + 1)
		if values = append(values, condition); bySource {
			unmatched = append(unmatched, condition)
		}
		values = append(values, mergedValues(clause.From(then+1), source)...)
	}
	join := map[[2]bool]string{{false, false}: "JOIN", {true, false}: "LEFT JOIN", {false, true}: "RIGHT JOIN", {true, true}: "FULL JOIN"}
	rest := lex.Concat(lex.SQL(join[[2]bool{keepTarget, keepSource}]), source)
	// dbt overwrites partitions so. No row matches, and only those that the one BY SOURCE names are needed.
	if source.Has(len(source)-2, "on", "false") && len(unmatched) == 1 && len(unmatched[0]) > 0 {
		return lex.Concat(selectRows(values, ts[start:using], lex.Concat(lex.SQL("LEFT JOIN"), source[:len(source)-2])), lex.SQL("ON TRUE WHERE"), unmatched[0])
	}
	return selectRows(values, ts[start:using], rest)
}

// mergedValues lists what one action of a MERGE reads.
func mergedValues(action, source lex.Tokens) []lex.Tokens {
	switch values := action.Find(0, "values"); {
	case values < len(action):
		return action.Inside(values + 1).Split(",")
	case action.Has(0, "update", "set") && !action.Has(2, "*"):
		return assigned(action[2:])
	case action.At(0).Is("update", "insert"): // SET *, INSERT * or INSERT ROW
		if alias := source.At(source.Find(0, "on", "using") - 1); alias.Named() {
			return []lex.Tokens{lex.Concat(lex.Tokens{alias}, lex.SQL(".*"))}
		}
		return []lex.Tokens{lex.SQL("*")}
	}
	return nil
}
