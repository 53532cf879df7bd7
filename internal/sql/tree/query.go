// Package tree is the small form to which every dialect's parser is lowered. It keeps what
// decides which rows and columns a statement reads, and little else.
package tree

// Effect is what a statement does with its query's rows.
type Effect string

// The effects. For Update, Delete and Merge, the first table of the query is the one changed.
const (
	Read   Effect = ""
	Insert Effect = "insert"
	Update Effect = "update"
	Delete Effect = "delete"
	Merge  Effect = "merge"
	// Define makes a view, and reads nothing yet.
	Define Effect = "define"
	// Store makes a table from the query.
	Store Effect = "store"
)

// Statement is any statement that holds a query.
type Statement struct {
	Effect Effect
	// Target is the table or view that it writes, and Columns are the names that a view gives.
	Target  []string
	Columns []string
	Query   *Query
}

// Query is a SELECT, or, when it has Branches, a set operation.
type Query struct {
	With      []CTE
	Recursive bool

	Items         []Item
	From          *From
	Where, Having *Expr

	Branches []*Query
	ByName   bool

	// Uses are the expressions of GROUP BY, ORDER BY, QUALIFY and WINDOW.
	Uses []*Expr
	// Distinct says that whole rows are compared, so that every column is read.
	Distinct bool
	// Sealed says that a filter on the result cannot be moved inside, as with LIMIT.
	Sealed bool
	// Rollup says that grouping sets put NULL in place of keys.
	Rollup bool
	// Open says that the result has columns beyond Items, which only the engine knows.
	Open bool
}

// CTE is one entry of WITH.
type CTE struct {
	Name    string
	Columns []string
	Query   *Query
}

// Item is one entry of a select list. A Star's Path is its qualifier, and Except what it leaves out.
type Item struct {
	Expr   *Expr
	Alias  string
	Except []string
}

// From is a table, files, a subquery, a function's result or a join: one of the first five is set.
type From struct {
	Table []string
	Files []string
	Query *Query
	Call  *Expr
	Join  *Join

	Alias   string
	Columns []string
	// Offset names the column that numbers an UNNEST's elements.
	Offset string
	// Sealed says that filtering it would change which of its other rows are taken, as in a sample.
	Sealed bool
}

// Join combines two parts of FROM.
type Join struct {
	Left, Right *From
	// KeepLeft and KeepRight say that a side's rows come out even when they have no partner.
	KeepLeft, KeepRight bool
	// Probe marks a semi or an anti join, whose right side gives no columns.
	Probe   bool
	Natural bool
	On      *Expr
	Using   []string
}

// SelectAll is SELECT * FROM from.
func SelectAll(from *From) *Query {
	return &Query{Items: []Item{{Expr: &Expr{Op: Star}}}, From: from}
}

// Reshaped is the result of a PIVOT or its kin, which reads all of its input.
func Reshaped(input *From) *From {
	whole := SelectAll(input)
	whole.Distinct = true
	return &From{Query: &Query{From: &From{Query: whole}, Sealed: true, Open: true}, Alias: input.Alias}
}

// Cross joins a FROM list. Its first entry may be nil.
func Cross(left, right *From) *From {
	if left == nil {
		return right
	}
	return &From{Join: &Join{Left: left, Right: right}}
}
