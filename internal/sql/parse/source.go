package parse

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/darkwing/token"

	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
)

// firstMarker is added to a slot's number to make its marker.
const firstMarker = 1_000_000

// source is a statement on its way through a parser. Each constant has been replaced by a marker
// that holds its slot's number, 1000007 or '1000007', so that one tree serves a whole shape
// wherever the parser moves its constants.
type source struct {
	dialect lex.Dialect
	tokens  lex.Tokens
	slots   []lex.Token
	// inline puts the constants themselves in the tree, for a view, which other statements use.
	inline bool
	// err is the first construct that could not be lowered.
	err error
}

func newSource(d lex.Dialect, ts lex.Tokens) *source {
	s := &source{dialect: d, tokens: slices.Clone(ts)}
	for i, t := range ts {
		if !t.Slot() {
			s.tokens[i].Text = strings.Clone(t.Text) // The tree must not hold on to the log's buffer.
			continue
		}
		marker := strconv.Itoa(firstMarker + len(s.slots))
		s.slots = append(s.slots, t)
		switch {
		case t.Kind == lex.String:
			marker = "'" + marker + "'"
		case ts[max(i-4, 0):i].Contains("sample", "tablesample") && ts.At(i+1).Is("%", "percent", ")"), ts.Has(i-2, "float", "("):
			marker = "1" // The parsers check that these are small.
		}
		s.tokens[i].Text = marker
	}
	return s
}

func (s *source) parse(ts lex.Tokens) (query *tree.Query, err error) {
	// The parsers are young, and one statement must not end the run.
	defer func() {
		if recover() != nil {
			err = errors.New("the parser failed on it")
		}
	}()
	switch text := translate(s.dialect, ts); s.dialect {
	case lex.BigQuery:
		query, err = bigQuery{s}.parse(text)
	case lex.Postgres:
		query, err = postgres{s}.parse(text)
	default:
		query, err = duckDB{s}.parse(text)
	}
	if err != nil {
		return nil, err
	}
	return query, s.err
}

var (
	offending = regexp.MustCompile(`at or near "(.*?)"(\s|$)`)
	nextToken = regexp.MustCompile(`^\s*(\w+|\S)`)
)

// syntaxError names the token at which a parser stopped, if it is a keyword or a symbol. After a
// misplaced quote, any other word may be part of a constant.
func (s *source) syntaxError(at string) error {
	near := strings.TrimSpace(nextToken.FindString(at))
	if !token.IsKeyword(near) && (len(near) != 1 || !strings.Contains("()[]{},.:*+-/<=>@#%", near)) {
		return fmt.Errorf("not valid %s SQL", s.dialect)
	}
	return fmt.Errorf("not valid %s SQL near %q", s.dialect, strings.ToUpper(near))
}

// reportedError rewords the message of a parser of the Postgres family.
func (s *source) reportedError(err error) error {
	if near := offending.FindStringSubmatch(err.Error()); near != nil {
		return s.syntaxError(near[1])
	}
	return s.syntaxError("")
}

// unsupported notes a construct, named by its type in the parser's tree, that has no lowering.
func (s *source) unsupported(construct string) {
	if s.err == nil {
		s.err = fmt.Errorf("floorplan does not read %s", construct[strings.LastIndexAny(construct, "._")+1:])
	}
}

// constant undoes a marker. Any other text is a constant that the parser made up, or a file's name.
func (s *source) constant(text string, quoted bool) *tree.Expr {
	if digits, negative := strings.CutPrefix(text, "-"); negative && !quoted {
		return tree.Fn("-", s.constant(digits, false))
	}
	marker, err := strconv.Atoi(text)
	slot := marker - firstMarker
	switch marked := err == nil && slot >= 0 && slot < len(s.slots); {
	case marked && s.inline:
		return &tree.Expr{Op: tree.Literal, Path: append([]string{s.slots[slot].Text}, s.slots[slot].More...)}
	case marked:
		return &tree.Expr{Op: tree.Slot, Index: slot}
	case quoted:
		return tree.Written("'" + strings.ReplaceAll(text, "'", "''") + "'")
	}
	return tree.Written(text)
}

var (
	// niladic functions are written without parentheses.
	niladic = strings.Fields(`current_date current_timestamp current_time current_datetime localtimestamp localtime sysdate
		current_user session_user current_schema current_catalog current_role`)
	// unitFirst functions may take a bare unit of time as their first argument, and unitLater after it.
	unitFirst = strings.Fields(`dateadd datediff date_add date_diff timeadd timediff timestampadd timestampdiff date_part
		date_trunc datepart`)
	unitLater = strings.Fields(`date_trunc datetime_trunc timestamp_trunc time_trunc date_diff datetime_diff timestamp_diff
		time_diff last_day normalize normalize_and_casefold`)
)

func (*source) column(path []string) *tree.Expr {
	if name := strings.ToLower(path[0]); len(path) == 1 && slices.Contains(niladic, name) {
		return tree.Fn(name)
	}
	return tree.Named(path...)
}

// call makes a call, and tells a unit of time from a column.
func (s *source) call(name string, args []*tree.Expr) *tree.Expr {
	name = strings.ToLower(name)
	unit := -1
	switch {
	case len(args) < 2:
	case s.dialect == lex.BigQuery && slices.Contains(unitLater, name), s.dialect == lex.Snowflake && name == "last_day":
		if unit = 1; strings.HasSuffix(name, "diff") {
			unit = len(args) - 1
		}
	case slices.Contains(unitFirst, name) && (s.dialect == lex.Snowflake || len(args) == 3 && (s.dialect == lex.Spark || s.dialect == lex.Postgres && name != "date_trunc")):
		unit = 0
	}
	if unit >= 0 {
		args[unit] = unitOf(args[unit])
	}
	return tree.Fn(name, args...)
}

// unitOf reads DAY, or BigQuery's WEEK(MONDAY).
func unitOf(e *tree.Expr) *tree.Expr {
	switch {
	case e.Op == tree.Column && len(e.Path) == 1:
		return tree.Word(e.Path[0])
	case e.Calls("week") && len(e.Args) == 1:
		return tree.Word("week(" + unitOf(e.Args[0]).Name + ")")
	}
	return e
}

// field extends a column's path, or else takes a field out of a value.
func field(of *tree.Expr, name string) *tree.Expr {
	if of.Op == tree.Column {
		return tree.Named(append(slices.Clip(of.Path), name)...)
	}
	return tree.Fn(tree.Field, of)
}

// quantified is x operator ANY (members), or ALL. members is a list or an array's value.
func quantified(operator string, all bool, x, members *tree.Expr) *tree.Expr {
	negated := operator == "<>" || operator == "!="
	switch {
	case operator == "=" && !all, negated && all:
		if members.Calls(tree.List) {
			return tree.NotIf(negated, tree.New(tree.In, append([]*tree.Expr{x}, members.Args...)...))
		}
		return tree.NotIf(negated, tree.New(tree.In, x, tree.Fn(tree.Unnest, members)))
	case operator == tree.Like && members.Calls(tree.List) && x.Repeatable():
		matches := members.Map(func(pattern *tree.Expr) *tree.Expr { return tree.Fn(tree.Like, x, pattern) }).Args
		if all {
			return tree.New(tree.And, matches...)
		}
		return tree.New(tree.Or, matches...)
	}
	return tree.Opaque(x, members)
}

func subquery(use string, query *tree.Query, args ...*tree.Expr) *tree.Expr {
	return &tree.Expr{Op: tree.Subquery, Name: use, Query: query, Args: args}
}

// values is a VALUES list, which names its columns in a way that each engine chooses.
func values(cells []*tree.Expr) *tree.Query { return &tree.Query{Uses: cells, Open: true} }

// each lowers a list.
func each[From, To any](nodes []From, lower func(From) To) []To {
	lowered := make([]To, len(nodes))
	for i, node := range nodes {
		lowered[i] = lower(node)
	}
	return lowered
}
