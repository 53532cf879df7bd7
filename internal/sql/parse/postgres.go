package parse

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"
	"google.golang.org/protobuf/reflect/protoreflect"

	"floorplan/internal/sql/tree"
)

// postgres lowers oliphant's tree.
type postgres struct{ *source }

func (l postgres) parse(text string) (*tree.Query, error) {
	result, err := parser.ParseToTree(text)
	if err != nil {
		return nil, l.reportedError(err)
	}
	if len(result.Stmts) != 1 || result.Stmts[0].Stmt.GetSelectStmt() == nil {
		return nil, ErrNoQuery
	}
	return l.nested(result.Stmts[0].Stmt), nil
}

func (l postgres) nested(node *ast.Node) *tree.Query {
	if node.GetSelectStmt() == nil {
		l.unsupported("a write within WITH")
		return &tree.Query{}
	}
	return l.query(node.GetSelectStmt())
}

func (l postgres) query(n *ast.SelectStmt) *tree.Query {
	distinctOn := len(n.DistinctClause) > 0 && n.DistinctClause[0].GetNode() != nil
	q := &tree.Query{
		Uses:      each(slices.Concat(n.GroupClause, n.SortClause, n.WindowClause, n.ValuesLists), l.expr),
		Recursive: n.WithClause.GetRecursive(),
		Distinct:  len(n.DistinctClause) > 0 && !distinctOn,
		Sealed:    n.LimitCount != nil || n.LimitOffset != nil || distinctOn,
		Rollup:    slices.ContainsFunc(n.GroupClause, func(key *ast.Node) bool { return key.GetGroupingSet() != nil }),
		Open:      len(n.ValuesLists) > 0,
		Where:     l.optional(n.WhereClause), Having: l.optional(n.HavingClause),
	}
	if distinctOn {
		q.Uses = append(q.Uses, each(n.DistinctClause, l.expr)...)
	}
	for _, node := range n.WithClause.GetCtes() {
		cte := node.GetCommonTableExpr()
		q.With = append(q.With, tree.CTE{Name: cte.Ctename, Columns: pgNames(cte.Aliascolnames), Query: l.nested(cte.Ctequery)})
	}
	if n.Larg != nil {
		q.Branches = []*tree.Query{l.query(n.Larg), l.query(n.Rarg)}
		q.Distinct = !n.All || n.Op != ast.SetOperation_SETOP_UNION
	}
	for _, node := range n.TargetList {
		q.Items = append(q.Items, l.item(node.GetResTarget()))
	}
	for _, node := range n.FromClause {
		q.From = tree.Cross(q.From, l.from(node))
	}
	return q
}

// item names an unnamed call after its function, and a cast after what it casts.
func (l postgres) item(target *ast.ResTarget) tree.Item {
	item := tree.Item{Expr: l.expr(target.Val), Alias: target.Name}
	inner := item.Expr
	for inner.Calls(tree.Cast) {
		inner = inner.Args[0]
	}
	if call := target.Val.GetFuncCall(); item.Alias == "" && call != nil {
		item.Alias = pgLast(call.Funcname)
	} else if item.Alias == "" && inner.Op == tree.Column {
		item.Alias = inner.Path[len(inner.Path)-1]
	}
	return item
}

func pgNames(nodes []*ast.Node) []string {
	return each(nodes, func(node *ast.Node) string { return node.GetString_().GetSval() })
}

func pgLast(nodes []*ast.Node) string { return nodes[len(nodes)-1].GetString_().GetSval() }

func (l postgres) from(node *ast.Node) *tree.From {
	from := &tree.From{}
	var alias *ast.Alias
	switch n := node.Node.(type) {
	case *ast.Node_RangeVar:
		name := []string{n.RangeVar.Catalogname, n.RangeVar.Schemaname, n.RangeVar.Relname}
		from.Table, alias = slices.DeleteFunc(name, func(part string) bool { return part == "" }), n.RangeVar.Alias
	case *ast.Node_RangeSubselect:
		from.Query, alias = l.nested(n.RangeSubselect.Subquery), n.RangeSubselect.Alias
	case *ast.Node_RangeFunction:
		from.Call, alias = tree.Opaque(each(n.RangeFunction.Functions, l.expr)...), n.RangeFunction.Alias
	case *ast.Node_RangeTableSample:
		from = l.from(n.RangeTableSample.Relation)
		from.Sealed = true
		return from
	case *ast.Node_JoinExpr:
		if from.Join, alias = l.join(n.JoinExpr), n.JoinExpr.Alias; alias != nil {
			from = &tree.From{Query: tree.SelectAll(from)}
		}
	default:
		l.unsupported(fmt.Sprintf("%T", n))
	}
	from.Alias, from.Columns = alias.GetAliasname(), pgNames(alias.GetColnames())
	return from
}

func (l postgres) join(n *ast.JoinExpr) *tree.Join {
	return &tree.Join{
		Left: l.from(n.Larg), Right: l.from(n.Rarg), On: l.optional(n.Quals), Using: pgNames(n.UsingClause), Natural: n.IsNatural,
		KeepLeft:  n.Jointype == ast.JoinType_JOIN_LEFT || n.Jointype == ast.JoinType_JOIN_FULL,
		KeepRight: n.Jointype == ast.JoinType_JOIN_RIGHT || n.Jointype == ast.JoinType_JOIN_FULL,
	}
}

func (l postgres) optional(node *ast.Node) *tree.Expr {
	if node == nil {
		return nil
	}
	return l.expr(node)
}

func (l postgres) expr(node *ast.Node) *tree.Expr {
	switch n := node.GetNode().(type) {
	case nil:
		return tree.Opaque()
	case *ast.Node_ColumnRef:
		path := pgNames(n.ColumnRef.Fields)
		if last := len(path) - 1; path[last] == "" {
			return &tree.Expr{Op: tree.Star, Path: path[:last]}
		}
		return l.column(path)
	case *ast.Node_AConst:
		return l.literal(n.AConst)
	case *ast.Node_AExpr:
		return l.operator(n.AExpr)
	case *ast.Node_BoolExpr:
		ops := map[ast.BoolExprType]tree.Op{ast.BoolExprType_AND_EXPR: tree.And, ast.BoolExprType_OR_EXPR: tree.Or, ast.BoolExprType_NOT_EXPR: tree.Not}
		return tree.New(ops[n.BoolExpr.Boolop], each(n.BoolExpr.Args, l.expr)...)
	case *ast.Node_NullTest:
		return tree.NotIf(n.NullTest.Nulltesttype == ast.NullTestType_IS_NOT_NULL, tree.New(tree.IsNull, l.expr(n.NullTest.Arg)))
	case *ast.Node_BooleanTest:
		return truthTest(n.BooleanTest.Booltesttype.String(), l.expr(n.BooleanTest.Arg))
	case *ast.Node_TypeCast:
		return l.cast(n.TypeCast)
	case *ast.Node_FuncCall:
		if n.FuncCall.Over != nil {
			return tree.New(tree.Window, l.children(node.ProtoReflect())...)
		}
		return l.call(pgLast(n.FuncCall.Funcname), append(each(slices.Concat(n.FuncCall.Args, n.FuncCall.AggOrder), l.expr), l.filter(n.FuncCall)...))
	case *ast.Node_SqlvalueFunction:
		return tree.Fn(strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.SqlvalueFunction.Op.String(), "SVFOP_"), "_N")))
	case *ast.Node_SubLink:
		return l.subquery(n.SubLink)
	case *ast.Node_AIndirection:
		return l.indirection(n.AIndirection)
	case *ast.Node_AArrayExpr:
		return tree.Fn(tree.List, each(n.AArrayExpr.Elements, l.expr)...)
	case *ast.Node_List:
		return tree.Fn(tree.List, each(n.List.Items, l.expr)...)
	case *ast.Node_RowExpr:
		return tree.Fn(tree.Row, each(n.RowExpr.Args, l.expr)...)
	case *ast.Node_CoalesceExpr:
		return tree.Fn("coalesce", each(n.CoalesceExpr.Args, l.expr)...)
	case *ast.Node_SortBy:
		return l.expr(n.SortBy.Node)
	case *ast.Node_SelectStmt:
		return subquery("", l.query(n.SelectStmt))
	}
	return tree.Opaque(l.children(node.ProtoReflect())...)
}

func (l postgres) filter(call *ast.FuncCall) []*tree.Expr {
	if call.AggFilter == nil {
		return nil
	}
	return []*tree.Expr{l.expr(call.AggFilter)}
}

// children lowers the nodes within a message whose own meaning does not matter.
func (l postgres) children(message protoreflect.Message) []*tree.Expr {
	var lowered []*tree.Expr
	visit := func(child protoreflect.Message) {
		if node, ok := child.Interface().(*ast.Node); ok {
			lowered = append(lowered, l.expr(node))
		} else {
			lowered = append(lowered, l.children(child)...)
		}
	}
	message.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range v.List().Len() {
				visit(v.List().Get(i).Message())
			}
		default:
			visit(v.Message())
		}
		return true
	})
	return lowered
}

func (l postgres) literal(n *ast.A_Const) *tree.Expr {
	switch v := n.Val.(type) {
	case nil:
		return tree.Word("null")
	case *ast.A_Const_Boolval:
		return tree.Word(strconv.FormatBool(v.Boolval.Boolval))
	case *ast.A_Const_Ival:
		return l.constant(strconv.Itoa(int(v.Ival.Ival)), false)
	case *ast.A_Const_Sval:
		return l.constant(v.Sval.Sval, true)
	}
	return tree.Opaque()
}

// truthTest reads IS [NOT] TRUE, FALSE, NULL or UNKNOWN, however its words are joined.
func truthTest(test string, x *tree.Expr) *tree.Expr {
	holds := tree.New(tree.IsNull, x)
	if isFalse := strings.HasSuffix(test, "FALSE"); isFalse || strings.HasSuffix(test, "TRUE") {
		holds = tree.IsTrue(tree.NotIf(isFalse, x))
	}
	return tree.NotIf(strings.Contains(test, "NOT"), holds)
}

func (l postgres) operator(n *ast.A_Expr) *tree.Expr {
	name, right := pgLast(n.Name), l.expr(n.Rexpr)
	if n.Lexpr == nil {
		return tree.Fn(name, right)
	}
	left := l.expr(n.Lexpr)
	switch n.Kind {
	case ast.A_Expr_Kind_AEXPR_OP, ast.A_Expr_Kind_AEXPR_LIKE, ast.A_Expr_Kind_AEXPR_ILIKE:
		if comparison := tree.Relate(name, left, right); comparison != nil {
			return comparison
		}
		if known, ok := duckNames[name]; ok {
			return tree.NotIf(name == "!~~", tree.Fn(known, left, right))
		}
		return tree.Fn(name, left, right)
	case ast.A_Expr_Kind_AEXPR_IN:
		return quantified(name, name != "=", left, right)
	case ast.A_Expr_Kind_AEXPR_OP_ANY, ast.A_Expr_Kind_AEXPR_OP_ALL:
		if name == "~~" {
			name = tree.Like
		}
		return quantified(name, n.Kind == ast.A_Expr_Kind_AEXPR_OP_ALL, left, right)
	case ast.A_Expr_Kind_AEXPR_DISTINCT, ast.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return tree.NotIf(n.Kind == ast.A_Expr_Kind_AEXPR_DISTINCT, tree.Relate(tree.Same, left, right))
	case ast.A_Expr_Kind_AEXPR_BETWEEN, ast.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		return tree.NotIf(n.Kind == ast.A_Expr_Kind_AEXPR_NOT_BETWEEN, tree.Between(left, right.Args[0], right.Args[1]))
	default:
		return tree.Opaque(left, right)
	}
}

// pgIntervalUnits decodes the mask that INTERVAL '1' DAY is parsed to.
var pgIntervalUnits = map[int32]string{1 << 1: "month", 1 << 2: "year", 1 << 3: "day", 1 << 10: "hour", 1 << 11: "minute", 1 << 12: "second"}

func (l postgres) cast(n *ast.TypeCast) *tree.Expr {
	x, name, parameters := l.expr(n.Arg), pgLast(n.TypeName.Names), n.TypeName.Typmods
	switch {
	case len(n.TypeName.ArrayBounds) > 0 && x.Calls(tree.List):
		return x.Map(func(member *tree.Expr) *tree.Expr { return tree.Fn(tree.Cast, member, tree.Word(name)) })
	case len(n.TypeName.ArrayBounds) > 0:
		return tree.Fn(tree.Cast, x, tree.Word("array"))
	case name == "interval" && len(parameters) > 0:
		return tree.Fn(tree.Interval, x, tree.Word(pgIntervalUnits[parameters[0].GetAConst().GetIval().GetIval()]))
	}
	return tree.Fn(tree.Cast, append([]*tree.Expr{x, tree.Word(name)}, each(parameters, l.expr)...)...)
}

func (l postgres) subquery(n *ast.SubLink) *tree.Expr {
	query := l.nested(n.Subselect)
	switch {
	case n.SubLinkType == ast.SubLinkType_EXISTS_SUBLINK:
		return subquery(tree.Exists, query)
	case n.Testexpr == nil:
		return subquery("", query)
	case n.SubLinkType == ast.SubLinkType_ANY_SUBLINK && (len(n.OperName) == 0 || pgLast(n.OperName) == "="):
		return subquery(tree.Member, query, l.expr(n.Testexpr))
	}
	return subquery("", query, l.expr(n.Testexpr))
}

func (l postgres) indirection(n *ast.A_Indirection) *tree.Expr {
	e := l.expr(n.Arg)
	for _, step := range n.Indirection {
		if name := step.GetString_(); name != nil {
			e = field(e, name.Sval)
		} else {
			e = tree.Fn(tree.Field, e, l.expr(step))
		}
	}
	return e
}
