package compare

import (
	"errors"
	"strings"

	"github.com/sqlc-dev/zetajones/ast"
	"github.com/sqlc-dev/zetajones/parser"

	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/workload"
)

// retarget makes a logged SELECT read another table in the place of the trial's. It also gives the
// other tables their full names, since the query may have run in another project.
func (t Trial) retarget(q advisor.Query, to catalog.Name) (string, error) {
	text, named := workload.SwapTable(q.SQL, t.Table.Name.Path(), to.SQL())
	if !named {
		return "", errors.New("it reaches the table through a view or a default dataset")
	}
	for _, other := range t.Catalog.Tables {
		if other != t.Table && other.Name.Project == q.Project && strings.Contains(text, other.Name.Table) {
			text, _ = workload.SwapTable(text, other.Name.Path(), other.Name.SQL())
		}
	}
	// This is what keeps a logged statement from changing anything when it is run again.
	statement, err := parser.ParseStatement(text)
	if _, isQuery := statement.(*ast.QueryStatement); err != nil || !isQuery {
		return "", errors.New("it is not one plain SELECT")
	}
	return text, nil
}
