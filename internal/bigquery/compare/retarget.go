package compare

import (
	"errors"
	"slices"
	"strings"

	"github.com/sqlc-dev/zetajones/ast"
	"github.com/sqlc-dev/zetajones/parser"

	"floorplan/internal/bigquery/catalog"
)

// retarget makes a logged SELECT read another table in place of one. It also gives every known
// table its full name, since the query may have run in another project.
func retarget(q Query, tables *catalog.Catalog, from *catalog.Table, to catalog.Name) (string, error) {
	statement, err := parser.ParseStatement(q.SQL)
	if _, isQuery := statement.(*ast.QueryStatement); err != nil || !isQuery {
		return "", errors.New("it is not one plain SELECT")
	}
	var text strings.Builder
	done, found := 0, false
	for _, reference := range tableReferences(statement) {
		var parts []string
		for _, name := range reference.Path.Names {
			parts = append(parts, name.Name)
		}
		name := catalog.ParseName(strings.Join(parts, "."))
		t := tables.Resolve(name, q.Project)
		if t == nil || name.Dataset == "" { // a bare name may be a CTE
			continue
		}
		text.WriteString(q.SQL[done:reference.Path.Pos()])
		if done = reference.Path.End(); t != from {
			text.WriteString(t.Name.SQL())
			continue
		}
		found = true
		text.WriteString(to.SQL())
		if reference.Alias == nil {
			text.WriteString(" AS " + catalog.Identifier(name.Table))
		}
	}
	if !found {
		return "", errors.New("it reaches the table through a view or a default dataset")
	}
	return text.String() + q.SQL[done:], nil
}

// tableReferences lists the names in FROM clauses, in the order of the text.
func tableReferences(statement ast.Node) []*ast.TablePathExpression {
	var references []*ast.TablePathExpression
	for pending := []ast.Node{statement}; len(pending) > 0; {
		node := pending[len(pending)-1]
		pending = append(pending[:len(pending)-1], node.Children()...)
		if reference, ok := node.(*ast.TablePathExpression); ok && reference.Path != nil {
			references = append(references, reference)
		}
	}
	slices.SortFunc(references, func(a, b *ast.TablePathExpression) int { return a.Pos() - b.Pos() })
	return references
}
