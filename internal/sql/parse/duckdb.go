package parse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"
	"github.com/sqlc-dev/darkwing/parser"

	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
)

// duckDB lowers darkwing's tree.
type duckDB struct{ *source }

func (l duckDB) parse(text string) (*tree.Query, error) {
	statement, err := parser.ParseStatement(context.Background(), text)
	if err != nil {
		return nil, l.reportedError(err)
	}
	if query, ok := statement.(*ast.SelectStatement); ok {
		return l.query(query.Node), nil
	}
	return nil, ErrNoQuery
}

func (l duckDB) query(node ast.QueryNode) *tree.Query {
	q := &tree.Query{}
	switch n := node.(type) {
	case *ast.SelectNode:
		q = l.selection(n)
	case *ast.SetOperationNode:
		q.Branches, q.ByName = each(n.Inputs, l.query), n.SetOpType == ast.SetOpUnionByName
		q.Distinct = !n.SetOpAll || n.SetOpType == ast.SetOpExcept || n.SetOpType == ast.SetOpIntersect
	case *ast.RecursiveCTENode:
		q.Branches, q.Distinct = []*tree.Query{l.query(n.Left), l.query(n.Right)}, !n.UnionAll
	default:
		l.unsupported(fmt.Sprintf("%T", node))
	}
	for _, entry := range node.CTEMapRef().Entries {
		_, recursive := entry.CTE.Query.(*ast.RecursiveCTENode)
		q.Recursive = q.Recursive || recursive
		q.With = append(q.With, tree.CTE{Name: entry.Name, Columns: entry.CTE.Aliases, Query: l.query(entry.CTE.Query)})
	}
	for _, modifier := range *node.ModifiersRef() {
		q.Uses = append(q.Uses, l.children(modifier)...)
		switch m := modifier.(type) {
		case *ast.DistinctModifier:
			q.Distinct, q.Sealed = len(m.DistinctOnTargets) == 0, q.Sealed || len(m.DistinctOnTargets) > 0
		case *ast.LimitModifier:
			q.Sealed = true
		}
	}
	return q
}

func (l duckDB) selection(n *ast.SelectNode) *tree.Query {
	q := &tree.Query{
		From: l.from(n.FromTable), Where: l.expr(n.Where), Having: l.expr(n.Having), Uses: each(n.GroupExpressions, l.expr),
		Rollup: len(n.GroupSets) > 1, Distinct: n.AggregateHandling == ast.ForceAggregates,
	}
	if n.Sample != nil && q.From != nil {
		q.From.Sealed = true
	}
	if n.Qualify != nil {
		q.Uses, q.Sealed = append(q.Uses, l.expr(n.Qualify)), true
	}
	for _, column := range n.SelectList {
		item := tree.Item{Expr: l.expr(column), Alias: column.GetAlias()}
		if star, ok := column.(*ast.StarExpression); ok && star.Expr == nil {
			item.Except = l.modifiers(star, q)
		}
		// COLUMNS(…) and unnest of a struct make columns of their own, and so does Spark's explode.
		q.Open = q.Open || item.Expr.Op != tree.Star && (item.Expr.Calls(tree.Unnest, "explode", "posexplode", "inline", "stack") ||
			item.Expr.Any(func(e *tree.Expr) bool { return e.Op == tree.Star })) && item.Alias == ""
		q.Items = append(q.Items, item)
	}
	return q
}

// modifiers adds the items that a star replaces or renames, and returns the names it leaves out.
func (l duckDB) modifiers(star *ast.StarExpression, q *tree.Query) []string {
	except := slices.Clone(star.ExcludeList)
	for _, column := range star.QualifiedExcludeList {
		except = append(except, column.Path[len(column.Path)-1])
	}
	for _, replaced := range star.ReplaceList {
		except, q.Items = append(except, replaced.Key), append(q.Items, tree.Item{Expr: l.expr(replaced.Expr), Alias: replaced.Key})
	}
	for _, renamed := range star.RenameList {
		path := renamed.Key.Path
		except, q.Items = append(except, path[len(path)-1]), append(q.Items, tree.Item{Expr: tree.Named(path...), Alias: renamed.Name})
	}
	return except
}

func (l duckDB) from(ref ast.TableRef) *tree.From {
	switch n := ref.(type) {
	case nil, *ast.EmptyTableRef:
		return nil
	case *ast.BaseTableRef:
		from := l.table(n)
		from.Alias, from.Columns, from.Sealed = n.Alias, n.ColumnNameAlias, n.Sample != nil
		return from
	case *ast.SubqueryRef:
		return &tree.From{Query: l.query(n.Subquery.Node), Alias: n.Alias, Columns: n.ColumnNameAlias, Sealed: n.Sample != nil}
	case *ast.TableFunctionRef:
		from := &tree.From{Call: l.expr(n.Function), Alias: n.Alias, Columns: n.ColumnNameAlias}
		if from.Call.Calls(lex.FileReaders...) && len(from.Call.Args) > 0 {
			from.Files, from.Call = l.files(from.Call.Args[0]), nil
		}
		return from
	case *ast.ExpressionListRef:
		return &tree.From{Query: values(l.children(n)), Alias: n.Alias}
	case *ast.JoinRef:
		return l.join(n)
	case *ast.PivotRef:
		from := tree.Reshaped(l.from(n.Source))
		if n.Alias != "" {
			from.Alias = n.Alias
		}
		return from
	case *ast.ShowRef:
		if n.Query != nil && n.ShowType == ast.ShowTypeSummary {
			return tree.Reshaped(&tree.From{Query: l.query(n.Query)})
		}
	}
	l.unsupported(fmt.Sprintf("%T", ref))
	return &tree.From{}
}

func (l duckDB) table(n *ast.BaseTableRef) *tree.From {
	name := slices.DeleteFunc([]string{n.CatalogName, n.SchemaName, n.TableName}, func(part string) bool { return part == "" })
	if l.dialect.NamesFiles(n.SchemaName) || l.dialect == lex.DuckDB && len(name) == 1 && strings.ContainsAny(n.TableName, "/.") {
		return &tree.From{Files: []string{n.TableName}}
	}
	// Snowflake's bare names were folded on the way in.
	return &tree.From{Table: each(name, func(part string) string { return l.dialect.Fold(part, true) })}
}

func (l duckDB) files(paths *tree.Expr) []string {
	switch {
	case paths.Calls(tree.List) && len(paths.Args) > 0:
		return slices.Concat(each(paths.Args, l.files)...)
	case paths.Op == tree.Literal:
		_, path := lex.Decode(lex.DuckDB, paths.Path[0])
		return []string{path}
	}
	l.unsupported("a computed file name")
	return nil
}

func (l duckDB) join(n *ast.JoinRef) *tree.From {
	j := &tree.Join{
		Left: l.from(n.Left), Right: l.from(n.Right), On: l.expr(n.Condition), Using: n.UsingColumns,
		KeepLeft:  n.JoinType == ast.JoinLeft || n.JoinType == ast.JoinFull || n.JoinType == ast.JoinAnti,
		KeepRight: n.JoinType == ast.JoinRight || n.JoinType == ast.JoinFull,
		Probe:     n.JoinType == ast.JoinSemi || n.JoinType == ast.JoinAnti,
		Natural:   n.RefType == ast.JoinRefNatural,
	}
	// In these joins a row's partner depends on which other rows there are.
	switch n.RefType {
	case ast.JoinRefPositional:
		j.Left.Sealed, j.Right.Sealed = true, true
	case ast.JoinRefAsof, ast.JoinRefNearest:
		j.Right.Sealed, j.KeepLeft = true, true
	default:
	}
	if n.Alias != "" {
		return &tree.From{Query: tree.SelectAll(&tree.From{Join: j}), Alias: n.Alias, Columns: n.ColumnNameAlias}
	}
	return &tree.From{Join: j}
}

var duckComparisons = map[ast.ExpressionType]string{
	ast.CompareEqual: "=", ast.CompareNotEqual: "<>", ast.CompareLessThan: "<", ast.CompareLessThanOrEqual: "<=",
	ast.CompareGreaterThan: ">", ast.CompareGreaterThanOrEqual: ">=", ast.CompareNotDistinctFrom: tree.Same, ast.CompareDistinctFrom: tree.Same,
}

func (l duckDB) expr(node ast.Expr) *tree.Expr {
	switch n := node.(type) {
	case nil:
		return nil
	case *ast.ColumnRefExpression:
		return l.column(n.ColumnNames)
	case *ast.ConstantExpression:
		return l.literal(n.Literal)
	case *ast.ComparisonExpression:
		return tree.NotIf(n.Type == ast.CompareDistinctFrom, l.comparison(n))
	case *ast.BetweenExpression:
		return tree.Between(l.expr(n.Input), l.expr(n.Lower), l.expr(n.Upper))
	case *ast.ConjunctionExpression:
		if n.Type == ast.ConjunctionAnd {
			return tree.New(tree.And, l.children(n)...)
		}
		return tree.New(tree.Or, l.children(n)...)
	case *ast.OperatorExpression:
		return l.operator(n)
	case *ast.CastExpression:
		return l.cast(n)
	case *ast.FunctionExpression:
		return l.function(n)
	case *ast.WindowExpression:
		return tree.New(tree.Window, l.children(n)...)
	case *ast.SubqueryExpression:
		return l.subquery(n)
	case *ast.LambdaExpression:
		return l.lambda(n)
	case *ast.StarExpression:
		star := &tree.Expr{Op: tree.Star, Path: strings.FieldsFunc(n.RelationName, func(c rune) bool { return c == '.' })}
		if n.Expr != nil {
			return tree.Opaque(star)
		}
		return star
	case *ast.PositionalReferenceExpression:
		return tree.Opaque(tree.New(tree.Star))
	}
	return tree.Opaque(l.children(node)...)
}

// comparison undoes the parser's form of x IS TRUE.
func (l duckDB) comparison(n *ast.ComparisonExpression) *tree.Expr {
	operator, left, right := duckComparisons[n.Type], l.expr(n.Left), l.expr(n.Right)
	if operator == tree.Same && right.Op == tree.Keyword && left.Calls(tree.Cast) && left.Args[1].Name == "boolean" {
		return truthTest(strings.ToUpper(right.Name), left.Args[0])
	}
	return tree.Relate(operator, left, right)
}

func (l duckDB) children(node ast.Node) []*tree.Expr {
	var lowered []*tree.Expr
	for _, child := range node.Children() {
		if e, ok := child.(ast.Expr); ok {
			lowered = append(lowered, l.expr(e))
		}
	}
	return lowered
}

func (l duckDB) literal(literal ast.Literal) *tree.Expr {
	switch literal.Kind {
	case ast.LiteralNull:
		return tree.Word("null")
	case ast.LiteralBoolean:
		return tree.Word(literal.Text)
	default:
		return l.constant(literal.Text, !literal.IsNumeric())
	}
}

func (l duckDB) operator(n *ast.OperatorExpression) *tree.Expr {
	if n.Type == ast.StructExtract {
		if name, ok := n.Operands[1].(*ast.ConstantExpression); ok {
			return field(l.expr(n.Operands[0]), name.Literal.Text)
		}
	}
	args := l.children(n)
	switch n.Type {
	case ast.OperatorNot:
		return tree.New(tree.Not, args...)
	case ast.OperatorIsNull, ast.OperatorIsNotNull:
		return tree.NotIf(n.Type == ast.OperatorIsNotNull, tree.New(tree.IsNull, args...))
	case ast.CompareIn, ast.CompareNotIn:
		return tree.NotIf(n.Type == ast.CompareNotIn, tree.New(tree.In, args...))
	case ast.OperatorCoalesce:
		return tree.Fn("coalesce", args...)
	case ast.ArrayConstructor:
		return tree.Fn(tree.List, args...)
	case ast.ArrayExtract:
		return tree.Fn(tree.Field, args...)
	default:
		return tree.Opaque(args...)
	}
}

func (l duckDB) cast(n *ast.CastExpression) *tree.Expr {
	cast := tree.Fn(tree.Cast, l.expr(n.Child), tree.Word(n.ResolvedType))
	if n.CastType != nil {
		cast.Args = append([]*tree.Expr{cast.Args[0], tree.Word(n.CastType.TypeName)}, l.children(n.CastType)...)
	}
	if n.TryCast {
		cast.Name = tree.TryCast
	}
	return cast
}

// duckNames undoes the parser's own names for operators.
var duckNames = map[string]string{
	"~~": tree.Like, "like_escape": tree.Like, "!~~": tree.Like, "not_like_escape": tree.Like, "~~*": "ilike", "list_value": tree.List,
}

func (l duckDB) function(n *ast.FunctionExpression) *tree.Expr {
	name, args := strings.ToLower(n.FunctionName), l.children(n)
	if name == "count" && len(args) > 0 && args[0].Op == tree.Star {
		args = args[1:]
	}
	// x.lower() is parsed as a function in the schema x.
	if n.Schema != "" && n.Schema != "main" && l.dialect == lex.DuckDB {
		return tree.Opaque(append(args, tree.Named(slices.DeleteFunc([]string{n.Catalog, n.Schema}, func(s string) bool { return s == "" })...))...)
	}
	negated := name == "!~~" || name == "not_like_escape"
	if known, ok := duckNames[name]; ok {
		name = known
	}
	switch {
	case name == tree.Like && len(args) == 2 && args[1].Calls(anyPattern):
		return tree.NotIf(negated, quantified(tree.Like, false, args[0], tree.Fn(tree.List, args[1].Args...)))
	case name == "contains" && len(args) == 2 && args[0].Calls(tree.List): // x IN [a, b]
		return quantified("=", false, args[1], args[0])
	}
	return tree.NotIf(negated, l.call(name, args))
}

func (l duckDB) subquery(n *ast.SubqueryExpression) *tree.Expr {
	query := l.query(n.Subquery.Node)
	switch {
	case n.SubqueryType == ast.SubqueryExists:
		return subquery(tree.Exists, query)
	case n.Child == nil:
		return subquery("", query)
	case n.ComparisonType != ast.CompareEqual:
		return subquery("", query, l.expr(n.Child))
	case query.From == nil && len(query.Items) == 1 && query.Items[0].Expr.Calls(tree.Unnest) && query.Where == nil && !query.Sealed:
		return quantified("=", false, l.expr(n.Child), query.Items[0].Expr.Args[0]) // x = ANY (array)
	}
	return subquery(tree.Member, query, l.expr(n.Child))
}

// lambda tells x -> x + 1 from JSON's doc -> 'key' by whether the body uses a column.
func (l duckDB) lambda(n *ast.LambdaExpression) *tree.Expr {
	head, body := l.expr(n.LHS), l.expr(n.Expr)
	if l.dialect == lex.DuckDB && n.SyntaxType == ast.LambdaSingleArrow && len(body.Columns()) == 0 {
		return tree.Fn("->", head, body)
	}
	names := each(head.Columns(), func(parameter *tree.Expr) string { return parameter.Path[0] })
	return &tree.Expr{Op: tree.Lambda, Path: names, Args: []*tree.Expr{body}}
}
