package tree

import (
	"slices"
	"strings"
)

// Op is a kind of expression.
type Op uint8

// The kinds of expression.
const (
	// Call applies the function or operator Name. With no name it is some function of its Args.
	Call Op = iota
	// Column is the name in Path. Once resolved, Path is within the relation numbered Source.
	Column
	// Slot is the statement's constant number Index.
	Slot
	// Literal is a constant that belongs to the shape: Path holds it, or a list's members, as written.
	Literal
	// Keyword is a Name that is no column: null, true, false, a type or a unit of time.
	Keyword
	And
	Or
	Not
	// Compare relates two Args by Name, which is one of = < <= > >= or Same.
	Compare
	// In tests Args[0] against the other Args.
	In
	IsNull
	// Subquery uses Query as Name says: Exists, Member (of Args[0]), or "" for its values.
	Subquery
	// Window is a function with OVER.
	Window
	// Lambda binds the names in Path within Args.
	Lambda
	Star
)

// Names with a meaning of their own.
const (
	Same   = "IS NOT DISTINCT FROM"
	Exists = "exists"
	Member = "in"
	// Scalar names the call that stands for the value of a subquery.
	Scalar = "subquery"
	// Cast converts Args[0] to the type Args[1], whose parameters follow.
	Cast    = "cast"
	TryCast = "try_cast"
	// Interval is Args[0] of the unit Args[1], or a string that says both.
	Interval = "interval"
	// Like matches Args[0] with the pattern Args[1], under the escape Args[2] if there is one.
	Like = "like"
	List = "list"
	Row  = "row"
	// Unnest is the elements of Args[0].
	Unnest = "unnest"
	// Field takes a field or an element out of Args[0].
	Field = "[]"
	// Unbound is a value that the log lacks.
	Unbound = "?"
)

// Expr is an expression. Expressions are shared, and never changed once made.
type Expr struct {
	Op            Op
	Index, Source int
	Name          string
	Path          []string
	Args          []*Expr
	Query         *Query
}

// New makes an expression that has no name.
func New(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Args: args} }

// Fn makes a call.
func Fn(name string, args ...*Expr) *Expr { return &Expr{Op: Call, Name: name, Args: args} }

// Opaque is some function of its arguments.
func Opaque(args ...*Expr) *Expr { return Fn("", args...) }

// Word makes a keyword.
func Word(name string) *Expr { return &Expr{Op: Keyword, Name: strings.ToLower(name)} }

// Named makes a column, not yet resolved.
func Named(path ...string) *Expr { return &Expr{Op: Column, Path: path} }

// Written makes a literal from its text in SQL.
func Written(text string) *Expr { return &Expr{Op: Literal, Path: []string{text}} }

// Relate makes a comparison, or returns nil when operator is not one.
func Relate(operator string, left, right *Expr) *Expr {
	switch operator {
	case "=", "<", "<=", ">", ">=", Same:
		return &Expr{Op: Compare, Name: operator, Args: []*Expr{left, right}}
	case "!=", "<>":
		return New(Not, Relate("=", left, right))
	}
	return nil
}

// Between is x BETWEEN low AND high.
func Between(x, low, high *Expr) *Expr {
	if !x.Repeatable() {
		return Opaque(x, low, high)
	}
	return New(And, Relate(">=", x, low), Relate("<=", x, high))
}

// Repeatable reports whether e may be written twice without the risk that nesting doubles it again.
func (e *Expr) Repeatable() bool {
	return !e.Any(func(part *Expr) bool { return part.Op == And || part.Op == Or })
}

// NotIf negates e when negate is set.
func NotIf(negate bool, e *Expr) *Expr {
	if negate {
		return New(Not, e)
	}
	return e
}

// IsTrue is e IS TRUE, which is never NULL.
func IsTrue(e *Expr) *Expr {
	if !e.Repeatable() {
		return Opaque(e)
	}
	return New(And, e, New(Not, New(IsNull, e)))
}

// Calls reports whether e is a call of one of some functions.
func (e *Expr) Calls(names ...string) bool { return e.Op == Call && slices.Contains(names, e.Name) }

// With is e with other arguments.
func (e *Expr) With(args ...*Expr) *Expr {
	changed := *e
	changed.Args = args
	return &changed
}

// Map is e with each argument replaced.
func (e *Expr) Map(replace func(*Expr) *Expr) *Expr {
	if len(e.Args) == 0 {
		return e
	}
	args := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = replace(arg)
	}
	return e.With(args...)
}

// Any reports whether test holds for e or for any expression within it.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Any(test) })
}

// Columns lists the columns within e.
func (e *Expr) Columns() []*Expr {
	var columns []*Expr
	e.Any(func(part *Expr) bool {
		if part.Op == Column {
			columns = append(columns, part)
		}
		return false
	})
	return columns
}

// Conjuncts lists the conditions that e joins with AND.
func (e *Expr) Conjuncts() []*Expr {
	if e.Op != And {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, arg.Conjuncts()...)
	}
	return all
}

// Normal moves NOT down to the leaves, which De Morgan's laws allow in three-valued logic too.
func (e *Expr) Normal() *Expr { return e.normal(false) }

func (e *Expr) normal(negate bool) *Expr {
	switch e.Op {
	case Not:
		return e.Args[0].normal(!negate)
	case And, Or:
		op := Or
		if (e.Op == And) != negate {
			op = And
		}
		return New(op, e.Map(func(arg *Expr) *Expr { return arg.normal(negate) }).Args...)
	default:
		return NotIf(negate, e)
	}
}

// String writes e as SQL, with its constants masked.
func (e *Expr) String() string {
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		if args[i] = arg.String(); arg.Op == And || arg.Op == Or || e.operator() && arg.operator() {
			args[i] = "(" + args[i] + ")"
		}
	}
	switch e.Op {
	case Column:
		return strings.Join(e.Path, ".")
	case Keyword:
		return strings.ToUpper(e.Name)
	case And:
		return strings.Join(args, " AND ")
	case Or:
		return strings.Join(args, " OR ")
	case Not:
		return "NOT " + args[0]
	case Compare:
		return args[0] + " " + e.Name + " " + args[1]
	case In:
		return args[0] + " IN (?)"
	case IsNull:
		return args[0] + " IS NULL"
	case Call:
		return e.callString(args)
	default:
		return "?"
	}
}

func (e *Expr) operator() bool {
	return e.Op == Call && len(e.Args) == 2 && e.Name != "" && strings.Trim(e.Name, "+-*/%|&~<>^@#!") == ""
}

func (e *Expr) callString(args []string) string {
	switch {
	case e.Name == Unbound:
		return "?"
	case e.Calls(Cast, TryCast) && len(args) > 1:
		return strings.ToUpper(e.Name) + "(" + args[0] + " AS " + args[1] + ")"
	case e.Name == Interval:
		return "INTERVAL " + strings.Join(args, " ")
	case e.Name == Field:
		return args[0] + "[?]"
	case e.operator(), e.Calls(Like, "ilike") && len(args) > 1:
		return args[0] + " " + strings.ToUpper(e.Name) + " " + args[1]
	}
	return e.Name + "(" + strings.Join(args, ", ") + ")"
}
