package resolve

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
)

// Name is a table's name in a log, as complete as the log makes it.
type Name struct {
	// Parts end with the table's own name. For files they are the folders that lead to it.
	Parts   []string
	Files   bool
	Dialect lex.Dialect
}

func (n Name) String() string {
	if n.Files {
		return strings.Join(n.Parts, "/")
	}
	return strings.Join(n.Parts, ".")
}

// Folded is the name in lower case, unless its letter case tells it from others in its engine.
func (n Name) Folded() string {
	text := n.String()
	if n.Files || n.Dialect == lex.BigQuery || n.Dialect.Fold(text, false) != text {
		return text
	}
	return strings.ToLower(text)
}

// Last is the table's own name.
func (n Name) Last() string { return n.Parts[len(n.Parts)-1] }

// Qualify completes a name from the namespace.
func (o Origin) Qualify(parts []string) Name {
	for i := 2 - len(parts); i >= 0 && o.Namespace[i] != ""; i-- {
		parts = append([]string{o.Namespace[i]}, parts...)
	}
	return Name{Parts: parts, Dialect: o.Dialect}
}

// Target names the table that a statement writes, which in Spark may be given by its path.
func (o Origin) Target(parts []string) Name {
	if len(parts) == 2 && o.Dialect.NamesFiles(parts[0]) {
		return Name{Parts: PathParts(parts[1]), Files: true, Dialect: o.Dialect}
	}
	return o.Qualify(parts)
}

// Agree reports whether two names are the same as far back as both go, whatever their letter case.
func Agree(a, b []string) bool {
	n := min(len(a), len(b))
	return slices.EqualFunc(a[len(a)-n:], b[len(b)-n:], strings.EqualFold)
}

// PathParts names the table at a path by the folders before any glob or key=value folder.
func PathParts(location string) []string {
	var parts []string
	for _, folder := range folders(location) {
		if pattern := strings.IndexAny(folder, "*?[{="); pattern >= 0 {
			if stem := strings.TrimRight(folder[:pattern], "_-."); len(parts) == 0 && stem != "" {
				parts = append(parts, stem)
			}
			break
		}
		parts = append(parts, folder)
	}
	if len(parts) == 0 {
		return []string{location}
	}
	if last := &parts[len(parts)-1]; strings.EqualFold(path.Ext(*last), ".parquet") {
		*last = strings.TrimSuffix(*last, path.Ext(*last))
	}
	return parts
}

func folders(location string) []string {
	if _, rest, remote := strings.Cut(location, "://"); remote {
		location = rest
		// The names are shown, and a password must not be. One with a slash can look like a port.
		if host, _, _ := strings.Cut(rest, "/"); strings.Contains(host, ":") {
			location = rest[strings.LastIndexByte(rest, '@')+1:]
		}
	}
	all := strings.FieldsFunc(location, func(c rune) bool { return c == '/' || c == '\\' })
	return slices.DeleteFunc(all, func(folder string) bool { return folder == "." || folder == ".." || folder == "~" })
}

// files scans the table at some paths. A key=value folder in a path is a condition.
func (r *resolver) files(paths []string) relation {
	var names []Name
	var choices [][]*tree.Expr
	for _, location := range paths {
		name := Name{Parts: PathParts(location), Files: true, Dialect: r.origin.Dialect}
		i := slices.IndexFunc(names, func(other Name) bool { return slices.Equal(other.Parts, name.Parts) })
		if i < 0 {
			i, names, choices = len(names), append(names, name), append(choices, nil)
		}
		if choices[i] = append(choices[i], partitionOf(location)); r.spend(len(names)) {
			break
		}
	}
	all := &union{}
	for i, name := range names {
		rel := r.scan(name)
		if chosen := tree.New(tree.Or, choices[i]...); len(chosen.Columns()) > 0 {
			rel.push(chosen)
		}
		all.branches = append(all.branches, rel)
	}
	if len(names) == 1 {
		return all.branches[0]
	}
	return all
}

func partitionOf(location string) *tree.Expr {
	all := tree.New(tree.And)
	for _, folder := range folders(location) {
		key, escaped, keyed := strings.Cut(folder, "=")
		text, err := url.PathUnescape(escaped)
		if keyed && err == nil && !strings.ContainsAny(text, `*?[{'\`) && !strings.HasPrefix(text, "__") && text != "NULL" {
			all.Args = append(all.Args, tree.Relate("=", tree.Named(key), tree.Written("'"+text+"'")))
		}
	}
	return all
}

// suits rates how well a column's prefix abbreviates a table's name, as l_ does lineitem and ss_
// does store_sales. It chooses only among tables whose columns are unknown.
func suits(column, table string) int {
	prefix, _, found := strings.Cut(strings.ToLower(column), "_")
	table = strings.ToLower(table)
	var initials strings.Builder
	for word := range strings.SplitSeq(table, "_") {
		initials.WriteString(word[:min(len(word), 1)])
	}
	switch {
	case !found || prefix == "" || len(prefix) > 3 || !strings.HasPrefix(table, prefix[:1]):
		return 0
	case prefix == initials.String():
		return 3
	case strings.HasPrefix(table, prefix):
		return 2
	case len(prefix) == 2 && initials.String() == prefix[:1] && strings.Contains(table[1:], prefix[1:]):
		return 1
	}
	return 0
}
