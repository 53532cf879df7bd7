// Package script follows a session from one statement to the next: its variables, its current
// schema and its blocks. What comes out are statements that stand on their own.
package script

import (
	"iter"
	"slices"
	"strings"

	"floorplan/internal/sql/lex"
)

// maxValueTokens bounds a variable's value, which may otherwise double with each assignment.
const maxValueTokens = 10_000

// Session is the state that earlier statements leave for later ones.
type Session struct {
	Dialect lex.Dialect
	// Namespace is the catalog and schema that complete a table's name. Either may be "".
	Namespace [2]string
	variables map[string]variable
	buffer    lex.Tokens
}

type variable struct{ declared, value lex.Tokens }

// Reset starts another session.
func (s *Session) Reset(d lex.Dialect, namespace [2]string) {
	s.Dialect, s.Namespace, s.variables = d, namespace, nil
}

// HasVariables reports whether any has been declared.
func (s *Session) HasVariables() bool { return len(s.variables) > 0 }

// Statements yields what a text runs, with variables replaced by their values, and arguments in
// place of question marks. The tokens are valid until the next call.
func (s *Session) Statements(text string, arguments []string) iter.Seq[lex.Tokens] {
	return func(yield func(lex.Tokens) bool) {
		s.buffer = lex.Scan(s.Dialect, text, s.buffer[:0])
		for rest := s.fill(s.buffer, arguments); len(rest) > 0; {
			end := slices.IndexFunc(rest, func(t lex.Token) bool { return t.Kind == lex.Symbol && t.Text == ";" })
			if end < 0 {
				end = len(rest)
			}
			for _, statement := range s.run(rest[:end]) {
				if len(statement) > 0 && !yield(statement) {
					return
				}
			}
			rest = rest.From(end + 1)
		}
	}
}

func (s *Session) fill(ts lex.Tokens, arguments []string) lex.Tokens {
	if len(arguments) == 0 {
		return ts
	}
	var filled lex.Tokens
	for _, t := range ts {
		if t.Kind == lex.Param && len(arguments) > 0 {
			filled, arguments = lex.Scan(s.Dialect, " "+arguments[0], filled), arguments[1:]
		} else {
			filled = append(filled, t)
		}
	}
	return filled
}

// run notes what a statement does to the session, and returns the queries in it.
func (s *Session) run(ts lex.Tokens) []lex.Tokens {
	var queries []lex.Tokens
	for {
		condition, body, opened := openBlock(ts)
		if !opened {
			break
		}
		queries, ts = append(queries, s.evaluate(condition)), body
	}
	switch first := ts.At(0); {
	case first.Is("declare", "let") && !ts.Contains("cursor"):
		return append(queries, s.declare(ts[1:]))
	case ts.Has(1, ":="):
		return append(queries, s.declare(ts))
	case first.Is("set") && !ts.Has(1, "search_path"):
		return append(queries, s.assign(ts[1:]))
	case first.Is("use", "set"):
		s.use(ts)
		return queries
	case ts.Has(0, "execute", "immediate") && ts.At(2).Kind == lex.String && (len(ts) == 3 || ts.At(3).Is("using", "into")):
		if kind, inner := lex.Decode(s.Dialect, ts[2].Text); kind == lex.String {
			return append(queries, lex.Scan(s.Dialect, strings.TrimRight(inner, "; \t\r\n"), nil))
		}
	}
	return append(queries, s.substitute(ts))
}

// openBlock takes the start of a block, such as IF condition THEN, off the block's first statement.
func openBlock(ts lex.Tokens) (condition, body lex.Tokens, opened bool) {
	switch first := ts.At(0); {
	case first.Is("begin") && len(ts) > 1 && !ts.At(1).Is("transaction", "work", "isolation", "read"), first.Is("else", "loop", "repeat"):
		return nil, ts[1:], true
	case ts.Has(1, ":") && ts.At(2).Is("begin", "loop", "while", "repeat", "for"): // a label
		return nil, ts[2:], true
	case first.Is("if", "elseif", "while", "for", "exception", "case", "when"):
		end := ts.Find(1, "then", "do")
		if first.Is("for") {
			return ts[:end].From(3), ts.From(end + 1), true
		}
		return ts[1:end], ts.From(end + 1), true
	}
	return nil, ts, false
}

// evaluate makes a query of an expression that holds one.
func (s *Session) evaluate(expression lex.Tokens) lex.Tokens {
	if !expression.Contains("select") {
		return nil
	}
	return lex.Concat(lex.SQL("SELECT"), s.substitute(expression))
}

// declare reads a, b [type] [DEFAULT value].
func (s *Session) declare(ts lex.Tokens) lex.Tokens {
	for ts.At(0).Is("or", "replace", "variable", "var") {
		ts = ts[1:]
	}
	equals, last := ts.Find(0, "default", "=", ":="), 0
	for ts.Has(last+1, ",") {
		last += 2
	}
	value := ts.From(equals + 1)
	query := s.evaluate(value)
	for i := 0; i <= last && i < len(ts); i += 2 {
		s.bind(ts[i], slices.Clone(ts[:equals].From(last+1)), value)
	}
	return query
}

// assign reads name = value, or (a, b) = values, which become unknown.
func (s *Session) assign(ts lex.Tokens) lex.Tokens {
	keyword := ts.At(0).Is("variable", "var") && ts.At(1).Named()
	if keyword {
		ts = ts[1:]
	}
	equals := ts.Find(0, "=", "to")
	value := ts.From(equals + 1)
	query := s.evaluate(value)
	if equals > 1 {
		value = nil
	}
	for _, name := range ts[:equals] {
		// Elsewhere a SET of an undeclared name changes a setting.
		known, declared := s.variables[strings.ToLower(name.Name())]
		if name.Named() && (declared || keyword || s.Dialect == lex.Snowflake) {
			s.bind(name, known.declared, value)
		}
	}
	return query
}

func (s *Session) bind(name lex.Token, declared, value lex.Tokens) {
	value = s.substitute(value)
	switch {
	case len(value) == 0 || len(value) > maxValueTokens || value.Contains("select"):
		value = lex.SQL("?")
	case declared.At(0).Is("date", "timestamp", "datetime"):
		value = lex.Concat(lex.SQL("CAST("), value, lex.SQL("AS"), declared[:1], lex.SQL(")"))
	case len(value) == 1 || value[0].Is("["):
		value = slices.Clone(value)
	default:
		value = lex.Concat(lex.SQL("("), value, lex.SQL(")"))
	}
	value[0].Spaced = true
	if s.variables == nil {
		s.variables = map[string]variable{}
	}
	s.variables[strings.ToLower(name.Name())] = variable{declared, value}
}

func (s *Session) substitute(ts lex.Tokens) lex.Tokens {
	if len(s.variables) == 0 {
		return ts
	}
	out := make(lex.Tokens, 0, len(ts))
	for i := 0; i < len(ts); i++ {
		name, width := s.reference(ts, i)
		if v, known := s.variables[strings.ToLower(name)]; known && len(out) < lex.MaxBytes/4 {
			out, i = append(out, v.value...), i+width-1
		} else {
			out = append(out, ts[i])
		}
	}
	return out
}

// reference reads what may be a variable at i, as the dialect writes one.
func (s *Session) reference(ts lex.Tokens, i int) (name string, width int) {
	t, before, after := ts[i], ts.At(i-1), ts.At(i+1)
	switch {
	case t.Kind == lex.Param && s.Dialect != lex.BigQuery:
		return strings.Trim(t.Text, "$:{}"), 1
	case ts.Has(i, "getvariable", "(") && ts.At(i+2).Kind == lex.String && ts.Has(i+3, ")"):
		_, name = lex.Decode(s.Dialect, ts[i+2].Text)
		return name, 4
	case t.Kind != lex.Word || s.Dialect != lex.BigQuery && s.Dialect != lex.Spark:
	case before.Is(".", "as", "set", ")") || after.Is(".", "(", "=>") || after.Kind == lex.String:
	case after.Is("=") && ts.At(i+2).Is(t.Text): // a column, compared with its namesake
	case after.Is("=") && ts.At(i+2).Constant(), after.Is("in", "like"): // a column would hide the variable
	default:
		return t.Text, 1
	}
	return "", 1
}

// use reads USE [CATALOG | DATABASE | SCHEMA] name, and SET search_path TO name.
func (s *Session) use(ts lex.Tokens) {
	at, catalog := 1, false
	switch kind := ts.At(1); {
	case kind.Is("warehouse", "role", "secondary"):
		return
	case kind.Is("search_path"):
		at = 3
	case kind.Is("catalog", "database", "schema"):
		at, catalog = 2, kind.Is("catalog") || kind.Is("database") && s.Dialect == lex.Snowflake
	default:
		catalog = s.Dialect == lex.Snowflake
	}
	switch name, _ := ts.TableName(s.Dialect, at); {
	case len(name) == 2:
		s.Namespace = [2]string(name)
	case len(name) == 1 && catalog:
		s.Namespace = [2]string{name[0]}
	case len(name) == 1:
		s.Namespace[1] = name[0]
	}
}
