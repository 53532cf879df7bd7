package resolve

import (
	"slices"
	"strconv"
	"strings"

	"floorplan/internal/sql/tree"
)

// presence says whether a relation has a column.
type presence uint8

const (
	absent presence = iota
	// conceivable is for a function's result, and possible for a table whose schema is unknown.
	conceivable
	possible
	present
)

// relation is anything that yields rows. Paths and conditions are in terms of its own columns.
type relation interface {
	has(name string) presence
	// names lists the leading columns whose positions are known, and says whether they are all.
	names() (leading []string, complete bool)
	// read marks a column as needed, or with an empty path, all of them.
	read(path []string)
	// push says that only rows which meet a condition are needed.
	push(condition *tree.Expr)
	// known lists conditions that a column meets in every row.
	known(path []string) []*tree.Expr
	// origins lists the stored columns whose values a column passes on unchanged.
	origins(path []string) []origin
}

type origin struct {
	scan *Scan
	path []string
}

// find prefers the exact spelling, as dialects that heed letter case require.
func find(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// table is a scan. Its columns are nil when its schema is unknown.
type table struct {
	*Scan
	columns []string
	needed  map[string]bool
}

func (t *table) has(name string) presence {
	switch {
	case t.columns == nil:
		return possible
	case find(t.columns, name) >= 0:
		return present
	}
	return absent
}

// names leaves out BigQuery's pseudo-columns, as * does.
func (t *table) names() ([]string, bool) {
	return slices.DeleteFunc(slices.Clone(t.columns), func(name string) bool {
		return find([]string{"_PARTITIONTIME", "_PARTITIONDATE", "_TABLE_SUFFIX"}, name) >= 0
	}), t.columns != nil
}

func (t *table) read(path []string) {
	if key := strings.Join(path, "\x00"); !t.needed[key] {
		t.needed[key], t.Columns = true, append(t.Columns, path)
	}
}

func (t *table) push(condition *tree.Expr) {
	t.Conditions = append(t.Conditions, condition.Conjuncts()...)
}
func (*table) known([]string) []*tree.Expr      { return nil }
func (t *table) origins(path []string) []origin { return []origin{{t.Scan, path}} }

// element is the result of a function, such as UNNEST. Nothing is known of it but its aliases.
type element struct {
	columns []string
	offset  string
	// Where it is the elements of a list column, parent has that column at list, and only the
	// fields that are used are read.
	parent relation
	list   []string
	used   bool
}

func (e *element) has(name string) presence {
	if find(e.columns, name) >= 0 || strings.EqualFold(name, e.offset) {
		return present
	}
	return conceivable
}

func (e *element) read(path []string) {
	if e.parent != nil && (len(path) == 0 || e.has(path[0]) != present) {
		e.used = true
		e.parent.read(slices.Concat(e.list, path))
	}
}

// finish reads a list whose elements were only counted.
func (e *element) finish() {
	if !e.used {
		e.read(nil)
	}
}

func (e *element) names() ([]string, bool)   { return e.columns, false }
func (*element) push(*tree.Expr)             {}
func (*element) known([]string) []*tree.Expr { return nil }
func (*element) origins([]string) []origin   { return nil }

// sealed keeps conditions out of a relation.
type sealed struct{ relation }

func (sealed) push(*tree.Expr)           {}
func (sealed) origins([]string) []origin { return nil }

// union is a set operation, whose branches have been given the same names for their columns.
// A condition on the result of INTERSECT or EXCEPT holds for the rows that matter on both sides too.
type union struct {
	branches []relation
	byName   bool
}

func (r *resolver) union(q *tree.Query, outer *scope) relation {
	u := &union{byName: q.ByName}
	for _, branch := range q.Branches {
		u.branches = append(u.branches, r.query(branch, outer))
	}
	if !q.ByName {
		r.align(u.branches)
	}
	// ORDER BY sees the result's columns.
	around := &block{resolver: r}
	around.scope = &scope{outer: outer, block: around}
	around.add(u)
	around.use(q.Uses)
	if q.Distinct {
		u.read(nil)
	}
	if q.Sealed {
		return sealed{u}
	}
	return u
}

// align gives each branch the first one's names. Two stars over unknown tables are taken to
// have the same columns already.
func (r *resolver) align(branches []relation) {
	names, complete := branches[0].names()
	taken := map[string]bool{"": true}
	for i, name := range names {
		if taken[name] {
			names[i] = "#" + strconv.Itoa(i)
		}
		taken[name] = true
	}
	for i, branch := range branches {
		if own, whole := branch.names(); complete || len(own) == len(names) && !whole {
			branches[i] = r.renamed(branch, names)
		} else if len(own) > 0 {
			branch.read(nil)
			branches[i] = &element{}
		}
	}
}

// renamed gives a relation's first columns other names.
func (r *resolver) renamed(rel relation, names []string) relation {
	if len(names) == 0 {
		return rel
	}
	b, isBlock := rel.(*block)
	if !isBlock {
		b = &block{resolver: r}
		b.expandStar([]*source{b.add(rel)}, nil)
	}
	if leading, _ := b.names(); len(leading) < len(names) {
		b.read(nil)
		return &element{columns: names}
	}
	b.rename(names)
	return b
}

func (u *union) has(name string) presence {
	found := absent
	for i, branch := range u.branches {
		if i == 0 || u.byName {
			found = max(found, branch.has(name))
		}
	}
	return found
}

func (u *union) names() ([]string, bool) {
	if len(u.branches) == 0 {
		return nil, false
	}
	leading, complete := u.branches[0].names()
	return leading, complete && !u.byName
}

func (u *union) read(path []string) {
	for _, branch := range u.branches {
		branch.read(path)
	}
}

func (u *union) push(condition *tree.Expr) {
	for _, branch := range u.branches {
		branch.push(condition)
	}
}

func (*union) known([]string) []*tree.Expr { return nil }

func (u *union) origins(path []string) []origin {
	var all []origin
	for _, branch := range u.branches {
		all = append(all, branch.origins(path)...)
	}
	return all
}
