package parse

import (
	"strings"

	"github.com/sqlc-dev/zetajones/ast"

	"floorplan/internal/sql/tree"
)

func (l bigQuery) expr(node ast.Node) *tree.Expr {
	if e := l.atom(node); e != nil {
		return e
	}
	if e := l.condition(node); e != nil {
		return e
	}
	switch n := node.(type) {
	case *ast.FunctionCall:
		return l.function(n)
	case *ast.AnalyticFunctionCall:
		return tree.New(tree.Window, l.children(n)...)
	case *ast.CastExpression:
		return l.cast(n)
	case *ast.ExtractExpression:
		return tree.Fn("date_part", append([]*tree.Expr{unitOf(l.expr(n.LhsExpr))}, l.children(n)[1:]...)...)
	case *ast.IntervalExpr:
		return tree.Fn(tree.Interval, l.expr(n.Value), tree.Word(strings.Join(bqWords(n)[len(bqWords(n.Value)):], " to ")))
	case *ast.ConcatExpr:
		return tree.Fn("||", l.children(n)...)
	case *ast.DotIdentifier:
		return field(l.expr(n.Expr), n.Name.Name)
	case *ast.ArrayElement:
		return tree.Fn(tree.Field, l.children(n)...)
	case *ast.ArrayConstructor:
		return tree.Fn(tree.List, each(n.Elements, l.expr)...)
	case *ast.InList:
		return tree.Fn(tree.List, l.children(n)...)
	case *ast.StructConstructorWithParens:
		return tree.Fn(tree.Row, l.children(n)...)
	case *ast.UnnestExpression:
		return tree.Fn(tree.Unnest, l.expr(n.Expressions[0].Expr))
	case *ast.ExpressionSubquery:
		if n.Modifier == "EXISTS" {
			return subquery(tree.Exists, l.query(n.Query))
		}
		return subquery("", l.query(n.Query))
	case *ast.Query:
		return subquery("", l.query(n))
	case *ast.TableClause:
		return subquery("", tree.SelectAll(l.from(&ast.TablePathExpression{Path: n.Table.(*ast.PathExpression)})))
	case *ast.Lambda:
		return &tree.Expr{Op: tree.Lambda, Path: bqWords(n.Params), Args: []*tree.Expr{l.expr(n.Body)}}
	case *ast.WithExpression:
		names := each(n.Variables.Columns, func(column *ast.SelectColumn) string { return bqAlias(column.Alias) })
		return &tree.Expr{Op: tree.Lambda, Path: names, Args: l.children(n)}
	case *ast.DotStar, *ast.DotStarWithModifiers:
		of := l.expr(n.Children()[0])
		if of.Op == tree.Column {
			return &tree.Expr{Op: tree.Star, Path: of.Path}
		}
		return tree.Opaque(of)
	case *ast.GroupingItem, *ast.OrderingExpression:
		if args := l.children(n); len(args) > 0 {
			return args[0]
		}
	}
	return tree.Opaque(l.children(node)...)
}

// children lowers what a node holds, less the names in it that are no columns.
func (l bigQuery) children(node ast.Node) []*tree.Expr {
	var lowered []*tree.Expr
	for _, child := range node.Children() {
		switch child.(type) {
		case *ast.Identifier, *ast.Alias, *ast.Location, *ast.Hint, *ast.SimpleType, *ast.StructType, *ast.ArrayType,
			*ast.RangeType, *ast.ModelClause, *ast.ConnectionClause:
		default:
			lowered = append(lowered, l.expr(child))
		}
	}
	return lowered
}

// atom lowers a name or a constant, and returns nil for anything else.
func (l bigQuery) atom(node ast.Node) *tree.Expr {
	switch n := node.(type) {
	case *ast.PathExpression:
		return l.column(bqWords(n))
	case *ast.Star, *ast.StarWithModifiers:
		return tree.New(tree.Star)
	case *ast.NullLiteral:
		return tree.Word("null")
	case *ast.BooleanLiteral:
		return tree.Word(n.Image)
	case *ast.IntLiteral:
		return l.constant(n.Image, false)
	case *ast.StringLiteral:
		if len(n.Components) == 1 {
			return l.constant(strings.Trim(n.Components[0].Image, "'"), true)
		}
	case *ast.DateOrTimeLiteral:
		return tree.Fn(tree.Cast, l.expr(n.Value), tree.Word(strings.TrimPrefix(n.TypeKind, "TYPE_")))
	case *ast.NumericLiteral, *ast.BigNumericLiteral:
		return tree.Fn(tree.Cast, l.expr(n.Children()[0]), tree.Word("numeric"))
	case *ast.SystemVariableExpr:
		return tree.Fn(tree.Unbound)
	}
	return nil
}

// condition lowers an operator, and returns nil for anything else.
func (l bigQuery) condition(node ast.Node) *tree.Expr {
	switch n := node.(type) {
	case *ast.AndExpr:
		return tree.New(tree.And, l.children(n)...)
	case *ast.OrExpr:
		return tree.New(tree.Or, l.children(n)...)
	case *ast.UnaryExpression:
		if n.Op == "NOT" {
			return tree.New(tree.Not, l.expr(n.Operand))
		} else if strings.HasPrefix(n.Op, "IS") {
			return truthTest(n.Op, l.expr(n.Operand))
		}
		return tree.Fn(n.Op, l.expr(n.Operand))
	case *ast.BinaryExpression:
		return tree.NotIf(n.IsNot, binary(n.Op, l.expr(n.Left), l.expr(n.Right)))
	case *ast.BetweenExpression:
		return tree.NotIf(n.IsNot, tree.Between(l.expr(n.Lhs), l.expr(n.Low), l.expr(n.High)))
	case *ast.InExpression:
		if n.Query != nil {
			return tree.NotIf(n.IsNot, subquery(tree.Member, l.query(n.Query), l.expr(n.Lhs)))
		}
		args := l.children(n)
		return tree.NotIf(n.IsNot, quantified("=", false, args[0], unnested(args[1])))
	case *ast.LikeExpression:
		if args := l.children(n); !n.IsNot {
			return quantified(tree.Like, n.Op.Op == "ALL", args[0], unnested(args[len(args)-1]))
		}
	}
	return nil
}

func unnested(members *tree.Expr) *tree.Expr {
	if members.Calls(tree.Unnest) {
		return members.Args[0]
	}
	return members
}

func binary(operator string, left, right *tree.Expr) *tree.Expr {
	switch operator {
	case "IS":
		return truthTest(strings.ToUpper(right.Name), left)
	case "IS DISTINCT FROM":
		return tree.New(tree.Not, tree.Relate(tree.Same, left, right))
	}
	if comparison := tree.Relate(operator, left, right); comparison != nil {
		return comparison
	}
	return tree.Fn(strings.ToLower(operator), left, right)
}

func (l bigQuery) function(n *ast.FunctionCall) *tree.Expr {
	name := strings.TrimPrefix(strings.ToLower(strings.Join(bqWords(n.Function), ".")), "safe.")
	var args []*tree.Expr
	for _, child := range n.Children() {
		if _, star := child.(*ast.Star); !star && child != ast.Node(n.Function) {
			args = append(args, l.expr(child))
		}
	}
	return l.call(name, args)
}

func (l bigQuery) cast(n *ast.CastExpression) *tree.Expr {
	simple, ok := n.Type.(*ast.SimpleType)
	if !ok || n.Format != nil {
		return tree.Opaque(l.children(n)...)
	}
	name := tree.Cast
	if n.IsSafeCast {
		name = tree.TryCast
	}
	return tree.Fn(name, l.expr(n.Expr), tree.Word(bqWords(simple.Name)[0]))
}
