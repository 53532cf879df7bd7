package catalog

import (
	"slices"
	"strconv"
	"strings"
)

// Name is a table's full name. An export may leave out the project, or even the dataset.
type Name struct{ Project, Dataset, Table string }

// ParseName reads project.dataset.table, project:dataset.table, dataset.table or table.
func ParseName(text string) Name {
	text = strings.ReplaceAll(text, "`", "")
	// It is cut from the right, because a domain-scoped project has both marks: example.com:project.
	cut := func() string {
		at := strings.LastIndexAny(text, ".:")
		last := text[at+1:]
		text = text[:max(at, 0)]
		return last
	}
	table, dataset := cut(), cut()
	return Name{text, dataset, table}
}

// Path lists the parts that are known.
func (n Name) Path() []string {
	return slices.DeleteFunc([]string{n.Project, n.Dataset, n.Table}, func(part string) bool { return part == "" })
}

func (n Name) String() string { return strings.Join(n.Path(), ".") }

// SQL is the name quoted for a statement.
func (n Name) SQL() string { return Identifier(n.String()) }

// Sibling names another table of the same dataset.
func (n Name) Sibling(table string) Name { return Name{n.Project, n.Dataset, table} }

// Agrees reports whether two names are equal in every part that both have.
func (n Name) Agrees(other Name) bool {
	same := func(a, b string) bool { return a == b || a == "" || b == "" }
	return n.Table == other.Table && same(n.Dataset, other.Dataset) && same(n.Project, other.Project)
}

// Identifier quotes a name for GoogleSQL.
func Identifier(name string) string {
	quoted := Literal(name)
	return "`" + strings.ReplaceAll(quoted[1:len(quoted)-1], "`", "\\`") + "`"
}

// Literal quotes a string for GoogleSQL, whose escapes include all of Go's.
func Literal(text string) string { return strconv.Quote(text) }

// Unquote reads a quoted string or identifier. Any other text is returned as it is.
func Unquote(text string) string {
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return strings.Trim(text, "'\"`")
}

// List quotes each of some texts, and joins them with commas.
func List(texts []string, quote func(string) string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return strings.Join(quoted, ", ")
}
