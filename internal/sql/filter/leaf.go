package filter

import (
	"slices"
	"strings"

	"floorplan/internal/predicate"
	"floorplan/internal/schema"
	"floorplan/internal/sql/fold"
	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
	"floorplan/internal/value"
)

// The operators of a leaf, besides those of tree.Compare, tree.Like and fold.StartsWith.
const (
	isNull = "is null"
	// unread is any other test.
	unread = ""
)

// leaf is a test of a subject, which is a column or a function of one, against constants.
type leaf struct {
	operator string
	negated  bool
	operands []*tree.Expr
	// constant is the subject when it holds no column.
	constant *tree.Expr
	// column is -1 when the subject is not about just one. axis is nil when it cannot be inverted.
	column int
	axis   *axis
	// hidden says that engines do not prune through the subject's functions.
	hidden bool
	// partition says that the engine tries the test itself on each partition's value, whatever its form.
	partition bool
}

var mirrored = strings.NewReplacer("<", ">", ">", "<")

func newLeaf(d lex.Dialect, e *tree.Expr, s schema.Schema) *leaf {
	l := &leaf{negated: e.Op == tree.Not}
	if l.negated {
		e = e.Args[0]
	}
	written := l.takeApart(d, e)
	subject := fold.Canonical(d, written)
	l.column = onlyColumn(subject, s)
	switch {
	case slices.ContainsFunc(l.operands, hasColumn), written.Op != tree.Call && written.Op != tree.Column && hasColumn(written):
		l.column = -1
	case !hasColumn(subject):
		l.constant = subject
	case l.column >= 0:
		l.axis = newAxis(subject, s[l.column])
		l.partition = s[l.column].Partition && d != lex.BigQuery
		l.hidden = written.Op == tree.Call && !l.partition && (l.axis == nil || !l.axis.castsTextToText() && !seenThrough(d, written)) ||
			d == lex.BigQuery && slices.ContainsFunc(l.operands, func(operand *tree.Expr) bool { return operand.Calls(tree.Scalar) })
	}
	return l
}

func hasColumn(e *tree.Expr) bool {
	return e.Any(func(part *tree.Expr) bool { return part.Op == tree.Column })
}

// takeApart sets the operator and the operands, and returns the subject.
func (l *leaf) takeApart(d lex.Dialect, e *tree.Expr) *tree.Expr {
	args := e.Args
	switch canonical := fold.Canonical(d, e); {
	case e.Op == tree.Compare && hasColumn(args[1]):
		l.operator, args = mirrored.Replace(e.Name), []*tree.Expr{args[1], args[0]}
	case e.Op == tree.Compare:
		l.operator = e.Name
	case e.Op == tree.In:
		l.operator = "="
	case e.Op == tree.IsNull:
		l.operator = isNull
	case canonical.Calls(tree.Like, fold.StartsWith) && len(args) > 1:
		l.operator = canonical.Name
	case e.Op == tree.Call:
		return e
	default:
		l.operator, args = "=", []*tree.Expr{e, tree.Word("true")}
	}
	for _, operand := range args[1:] {
		l.operands = append(l.operands, fold.Canonical(d, operand))
	}
	return args[0]
}

// seenThrough reports whether an engine prunes through the functions around a column.
func seenThrough(d lex.Dialect, e *tree.Expr) bool {
	if e.Op == tree.Column {
		return true
	}
	var sees bool
	if d == lex.BigQuery {
		family, verb, _ := strings.Cut(e.Name, "_")
		sees = e.Calls("date", "timestamp", "format_timestamp", "datetime_diff", "datetime_trunc") || e.Calls(tree.Cast) && e.Args[1].Name == fold.DateType ||
			(family == "date" || family == "timestamp") && slices.Contains([]string{"add", "sub", "diff", "trunc", "part"}, verb)
	} else {
		sees = e.Calls("date", "to_date", "date_trunc", "datetrunc", "trunc", "year", "date_part", "extract") ||
			e.Calls(tree.Cast) && fold.Canonical(d, e).Args[1].Name != fold.TextType
	}
	return sees && seenThrough(d, e.Args[slices.IndexFunc(e.Args, hasColumn)])
}

// values works out the operands, with each list at its full length.
func (l *leaf) values(env fold.Env) []fold.Datum {
	var all []fold.Datum
	for _, operand := range l.operands {
		for env.Member = range env.Members(operand) {
			all = append(all, env.Eval(operand))
		}
	}
	return all
}

func (l *leaf) bind(env fold.Env) outcome {
	values := l.values(env)
	if l.constant != nil {
		return l.decide(env.Eval(l.constant), values)
	}
	result := outcome{loose: true, blind: l.hidden}
	if l.axis == nil || slices.ContainsFunc(values, func(d fold.Datum) bool { return d.Kind <= fold.Unbound }) {
		result.unread = !l.hidden && (l.axis == nil && l.partition || l.axis != nil && l.operator != unread && l.unknownConstant(values))
		return result
	}
	set, fit := l.set(env, values)
	switch {
	case fit == mismatched, fit == unknown && len(l.axis.steps) > 0:
		result.blind, result.unread = !l.partition, l.partition
		return result
	case fit == unknown, l.negated && fit != exact:
		return result
	case l.negated:
		set = l.negate(env.Dialect, set, values)
	}
	result.loose, result.ideal = fit != exact, predicate.In(l.column, set)
	if result.blind = l.hidden || l.axis.finerThanBigQuery(env); !result.blind {
		result.pruning = result.ideal
	}
	return result
}

// unknownConstant reports whether an operand that is no subquery could not be worked out.
func (l *leaf) unknownConstant(values []fold.Datum) bool {
	return slices.ContainsFunc(values, func(d fold.Datum) bool { return d.Kind == fold.Unknown }) &&
		!slices.ContainsFunc(l.operands, func(operand *tree.Expr) bool {
			return operand.Any(func(e *tree.Expr) bool { return e.Calls(tree.Scalar, "") })
		})
}

// fit says how well a set stands for a test.
type fit uint8

const (
	exact fit = iota
	superset
	unknown
	// mismatched says that the engine must convert or search each value, and so cannot prune.
	mismatched
)

func null(d fold.Datum) bool { return d.Kind == fold.Null }

// set holds the values for which the test, before any NOT, is true.
func (l *leaf) set(env fold.Env, values []fold.Datum) (predicate.Set, fit) {
	switch {
	case l.operator == isNull, l.operator == tree.Same && null(values[0]):
		if len(l.axis.steps) > 0 {
			return nil, unknown
		}
		return predicate.OneOf(value.Null), exact
	case l.operator == tree.Like || l.operator == fold.StartsWith:
		return l.prefixes(env, values)
	case l.operator == unread:
		return nil, unknown
	}
	ranges := make([]predicate.Range, 0, len(values))
	for _, d := range values {
		if null(d) {
			continue
		}
		r, fit := l.axis.compare(env, l.operator, d)
		if fit != exact {
			return nil, fit
		}
		ranges = append(ranges, r)
	}
	return predicate.SetOf(ranges...), exact
}

// negate holds the values for which the test is false, which is not where it is NULL.
func (l *leaf) negate(d lex.Dialect, set predicate.Set, values []fold.Datum) predicate.Set {
	others := set.Others()
	switch hasNull := slices.ContainsFunc(values, null); {
	case l.operator == tree.Same && !hasNull:
		others = others.Union(predicate.OneOf(value.Null))
	case l.operator != tree.Same && hasNull:
		return nil
	}
	// These engines make every comparison with NaN false, where the others sort it last.
	if l.axis.column.Kind == value.Float && (d == lex.BigQuery || d == lex.Trino) {
		return others.Union(predicate.OneOf(value.NaN))
	}
	return others
}

func (l *leaf) prefixes(env fold.Env, values []fold.Datum) (predicate.Set, fit) {
	escape := ""
	if l.operator == tree.Like && len(l.operands) > 1 {
		escape, values = values[len(values)-1].Text, values[:len(values)-1]
	} else if env.Dialect == lex.Postgres || env.Dialect == lex.BigQuery || env.Dialect == lex.Spark {
		escape = `\`
	}
	var ranges []predicate.Range
	worst := exact
	if len(values) > 1 { // The list may have come from LIKE ALL.
		worst = superset
	}
	for _, pattern := range values {
		prefix, rest := pattern.Text, "%"
		if l.operator == tree.Like {
			prefix, rest = literalPrefix(pattern.Text, escape)
		}
		r, fit := l.axis.prefixed(env, prefix, rest != "")
		switch {
		case pattern.Kind != fold.Text:
			return nil, unknown
		case prefix == "" && strings.Trim(rest, "%") != "":
			return nil, mismatched
		case strings.Trim(rest, "%") != "":
			fit = max(fit, superset)
		}
		ranges, worst = append(ranges, r), max(worst, fit)
	}
	return predicate.SetOf(ranges...), worst
}

// literalPrefix cuts a LIKE pattern at its first wildcard.
func literalPrefix(pattern, escape string) (prefix, rest string) {
	var literal []byte
	for i := 0; i < len(pattern); i++ {
		if escape != "" && strings.HasPrefix(pattern[i:], escape) && i+len(escape) < len(pattern) {
			i += len(escape)
		} else if pattern[i] == '%' || pattern[i] == '_' {
			return string(literal), pattern[i:]
		}
		literal = append(literal, pattern[i])
	}
	return string(literal), ""
}

// decide settles a test of constants, such as a template's 1 = 1 or 'all' = 'all'.
func (l *leaf) decide(subject fold.Datum, values []fold.Datum) outcome {
	holds, known := false, subject.Kind > fold.Unbound
	if l.operator == isNull {
		holds = null(subject)
	}
	for _, d := range values {
		order, comparable := fold.Compare(subject, d)
		known = known && comparable && strings.Trim(l.operator, "<=>") == ""
		holds = holds || strings.Contains(l.operator, "<=>"[order+1:order+2])
	}
	switch {
	case !known || l.operator == unread:
		return outcome{loose: true}
	case holds == l.negated:
		return outcome{pruning: predicate.Or(), ideal: predicate.Or()}
	}
	return outcome{}
}

// parameter describes the test if all that keeps it from pruning is a value that the log lacks.
func (l *leaf) parameter(env fold.Env) (Parameter, bool) {
	values := l.values(env)
	if l.axis == nil || l.hidden || l.negated || !slices.ContainsFunc(values, func(d fold.Datum) bool { return d.Kind == fold.Unbound }) {
		return Parameter{}, false
	}
	p := Parameter{Column: l.column}
	switch {
	case l.operator == "=" && len(l.axis.steps) == 0:
		p.Equal = len(values)
	case l.operator == "=": // date(ts) = ? is a range of ts.
		p.Lower, p.Upper = true, true
	case strings.ContainsAny(l.operator, "<>"):
		p.Lower = (l.operator[0] == '>') != l.axis.falling
		p.Upper = !p.Lower
	default:
		return p, false
	}
	return p, true
}
