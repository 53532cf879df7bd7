package parse

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/zetajones/ast"
	"github.com/sqlc-dev/zetajones/parser"

	"floorplan/internal/sql/tree"
)

var googleSQL = parser.Options{Features: parser.ParseFeatureSet("MAXIMUM")}

// CheckBigQuery reports whether a script that floorplan wrote is valid GoogleSQL.
func CheckBigQuery(script string) error {
	_, err := parser.ParseScriptWithOptions(script, googleSQL)
	return err
}

// bigQuery lowers zetajones's tree.
type bigQuery struct{ *source }

func (l bigQuery) parse(text string) (*tree.Query, error) {
	statement, err := parser.ParseStatementWithOptions(text, googleSQL)
	if syntax, ok := errors.AsType[*parser.Error](err); ok {
		return nil, l.syntaxError(text[min(syntax.Offset, len(text)):])
	} else if err != nil {
		return nil, l.syntaxError("")
	}
	if query, ok := statement.(*ast.QueryStatement); ok {
		return l.query(query.Query), nil
	}
	return nil, ErrNoQuery
}

func (l bigQuery) query(node ast.Node) *tree.Query {
	switch n := node.(type) {
	case *ast.Query:
		return l.whole(n)
	case *ast.Select:
		return l.selection(n)
	case *ast.FromQuery:
		return tree.SelectAll(l.from(n.From.TableExpression))
	case *ast.AliasedQueryExpression:
		return tree.SelectAll(&tree.From{Query: l.query(n.Query), Alias: bqAlias(n.Alias)})
	case *ast.SetOperation:
		return setOperation(n.Metadata.Entries[0], each(n.Inputs, l.query))
	}
	l.unsupported(fmt.Sprintf("%T", node))
	return &tree.Query{}
}

func setOperation(kind *ast.SetOperationMetadata, branches []*tree.Query) *tree.Query {
	all := kind.OpType.Op == "UNION" && kind.AllOrDistinct != nil && kind.AllOrDistinct.Value == "ALL"
	return &tree.Query{Branches: branches, Distinct: !all, ByName: kind.ColumnMatchMode != nil}
}

// whole lowers a query with the clauses around it.
func (l bigQuery) whole(n *ast.Query) *tree.Query {
	q := l.query(n.QueryExpr)
	if n.OrderBy != nil {
		q.Uses = append(q.Uses, l.children(n.OrderBy)...)
	}
	q.Sealed = q.Sealed || n.Limit != nil
	for _, operator := range n.PipeOperators {
		q = l.pipe(q, operator)
	}
	if n.WithClause == nil {
		return q
	}
	if q.With != nil {
		q = tree.SelectAll(&tree.From{Query: q})
	}
	q.Recursive = n.WithClause.Recursive
	for _, entry := range n.WithClause.Entries {
		q.With = append(q.With, tree.CTE{Name: entry.AliasedQuery.Identifier.Name, Query: l.query(entry.AliasedQuery.Query)})
	}
	return q
}

func (l bigQuery) selection(n *ast.Select) *tree.Query {
	q := &tree.Query{Distinct: n.Distinct, Sealed: n.Qualify != nil, Open: n.SelectAs != nil && n.SelectAs.AsMode != "STRUCT"}
	for _, child := range n.Children() {
		switch clause := child.(type) {
		case *ast.SelectList:
			for _, column := range clause.Columns {
				l.item(column, q)
			}
		case *ast.FromClause:
			q.From = l.from(clause.TableExpression)
		case *ast.WhereClause:
			q.Where = l.expr(clause.Expr)
		case *ast.Having:
			q.Having = l.expr(clause.Expr)
		case *ast.GroupBy:
			q.Distinct = q.Distinct || clause.All != nil
			for _, key := range clause.Items {
				q.Uses, q.Rollup = append(q.Uses, l.expr(key)), q.Rollup || key.Expr == nil
			}
		case *ast.Qualify, *ast.WindowClause:
			q.Uses = append(q.Uses, l.children(clause)...)
		}
	}
	return q
}

func (l bigQuery) item(column *ast.SelectColumn, q *tree.Query) {
	item := tree.Item{Expr: l.expr(column.Expr), Alias: bqAlias(column.Alias)}
	modifiers := &ast.StarModifiers{}
	switch n := column.Expr.(type) {
	case *ast.StarWithModifiers:
		modifiers = n.Modifiers
	case *ast.DotStarWithModifiers:
		modifiers, q.Open = n.Modifiers, q.Open || item.Expr.Op != tree.Star
	case *ast.DotStar:
		q.Open = q.Open || item.Expr.Op != tree.Star
	case *ast.DotIdentifier:
		item.Alias = cmp.Or(item.Alias, n.Name.Name)
	}
	if modifiers.ExceptList != nil {
		item.Except = bqWords(modifiers.ExceptList)
	}
	for _, replaced := range modifiers.ReplaceItems {
		item.Except = append(item.Except, replaced.Alias.Name)
		q.Items = append(q.Items, tree.Item{Expr: l.expr(replaced.Expr), Alias: replaced.Alias.Name})
	}
	q.Items = append(q.Items, item)
}

func bqAlias(alias *ast.Alias) string {
	if alias == nil {
		return ""
	}
	return alias.Identifier.Name
}

// bqWords lists the identifiers within a node.
func bqWords(node ast.Node) []string {
	if identifier, ok := node.(*ast.Identifier); ok {
		return []string{identifier.Name}
	}
	return slices.Concat(each(node.Children(), bqWords)...)
}

func (l bigQuery) from(node ast.Node) *tree.From {
	switch n := node.(type) {
	case *ast.TablePathExpression:
		from := &tree.From{Alias: bqAlias(n.Alias)}
		if n.Offset != nil {
			from.Offset = cmp.Or(bqAlias(n.Offset.Alias), "offset")
		}
		if n.UnnestExpr != nil {
			from.Call = l.expr(n.UnnestExpr)
		} else if n.Path != nil {
			from.Table = strings.Split(strings.Join(bqWords(n.Path), "."), ".")
		} else {
			l.unsupported("a string as a table")
		}
		return postfix(from, n.PostfixOperators)
	case *ast.TableSubquery:
		return postfix(&tree.From{Query: l.query(n.Query), Alias: bqAlias(n.Alias)}, n.PostfixOperators)
	case *ast.TVF:
		return postfix(&tree.From{Call: tree.Opaque(each(n.Args, func(arg *ast.TVFArgument) *tree.Expr { return l.expr(arg) })...), Alias: bqAlias(n.Alias)}, n.PostfixOperators)
	case *ast.ParenthesizedJoin:
		return postfix(l.from(n.Join), n.PostfixOperators)
	case *ast.Join:
		return l.join(l.from(n.Lhs), n)
	}
	l.unsupported(fmt.Sprintf("%T", node))
	return &tree.From{}
}

// postfix applies TABLESAMPLE, PIVOT, UNPIVOT and MATCH_RECOGNIZE.
func postfix(from *tree.From, operators []ast.Node) *tree.From {
	for _, operator := range operators {
		if _, sample := operator.(*ast.SampleClause); sample {
			from.Sealed = true
			continue
		}
		from = tree.Reshaped(from)
		for _, child := range operator.Children() {
			if alias, ok := child.(*ast.Alias); ok {
				from.Alias = bqAlias(alias)
			}
		}
	}
	return from
}

func (l bigQuery) join(left *tree.From, n *ast.Join) *tree.From {
	j := &tree.Join{
		Left: left, Right: l.from(n.Rhs), Natural: n.Natural,
		KeepLeft: n.JoinType == "LEFT" || n.JoinType == "FULL", KeepRight: n.JoinType == "RIGHT" || n.JoinType == "FULL",
	}
	switch clause := n.OnOrUsingClause.(type) {
	case *ast.OnClause:
		j.On = l.expr(clause.Expr)
	case *ast.UsingClause:
		j.Using = bqWords(clause)
	}
	return &tree.From{Join: j}
}

// pipe applies one operator of pipe syntax. It extends a plain SELECT * where it can, which keeps
// the tables' aliases in scope, and otherwise selects from the query so far.
func (l bigQuery) pipe(input *tree.Query, operator ast.Node) *tree.Query {
	q := input
	if plain := len(q.Items) == 1 && q.Items[0].Expr.Op == tree.Star && q.Items[0].Except == nil && q.Items[0].Expr.Path == nil; !plain || q.Sealed || q.Distinct || q.With != nil {
		q = tree.SelectAll(&tree.From{Query: input})
	}
	switch n := operator.(type) {
	case *ast.PipeWhere:
		q.Where = tree.New(tree.And, cmp.Or(q.Where, tree.New(tree.And)), l.expr(n.Where.Expr))
	case *ast.PipeSelect, *ast.PipeAggregate, *ast.PipeExtend, *ast.PipeWindow:
		l.pipeSelect(q, operator)
	case *ast.PipeJoin:
		join := n.Join.(*ast.Join)
		if join.JoinType == "RIGHT" || join.JoinType == "FULL" {
			q = tree.SelectAll(&tree.From{Query: q, Alias: q.From.Alias})
		}
		q.From = l.join(q.From, join)
	case *ast.PipeOrderBy:
		q.Uses = append(q.Uses, l.children(n.OrderBy)...)
	case *ast.PipeLimitOffset, *ast.PipeTablesample:
		q.Sealed = true
	case *ast.PipeDistinct:
		q.Distinct = true
	case *ast.PipeAs:
		return tree.SelectAll(&tree.From{Query: q, Alias: bqAlias(n.Alias)})
	case *ast.PipeSet:
		for _, item := range n.Items {
			q.Items[0].Except = append(q.Items[0].Except, item.Column.Name)
			q.Items = append(q.Items, tree.Item{Expr: l.expr(item.Expr), Alias: item.Column.Name})
		}
	case *ast.PipeDrop:
		q.Items[0].Except = bqWords(n)
	case *ast.PipeSetOperation:
		return setOperation(n.Metadata, append([]*tree.Query{q}, each(n.Inputs, l.query)...))
	case *ast.PipePivot, *ast.PipeUnpivot, *ast.PipeCall, *ast.PipeRename:
		return tree.Reshaped(&tree.From{Query: q}).Query
	default:
		l.unsupported(fmt.Sprintf("%T", operator))
	}
	return q
}

func (l bigQuery) pipeSelect(q *tree.Query, operator ast.Node) {
	n := operator.Children()[0].(*ast.Select)
	selected := l.selection(n)
	switch operator.(type) {
	case *ast.PipeSelect, *ast.PipeAggregate:
		q.Items = nil
	}
	if n.GroupBy != nil {
		for _, key := range n.GroupBy.Items {
			q.Items = append(q.Items, tree.Item{Expr: l.expr(key), Alias: bqAlias(key.Alias)})
		}
	}
	q.Items, q.Uses = append(q.Items, selected.Items...), append(q.Uses, selected.Uses...)
	q.Distinct, q.Rollup, q.Open = selected.Distinct, selected.Rollup, selected.Open
}
