package advisor

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/value"
)

const (
	// manyValues is where a column becomes an id, and fewValues where it stops being a category.
	manyValues, fewValues = 1000, 100
	// keyLength is that of a constant which, with a digit or an @ in it, looks like a key.
	keyLength = 12
	// indexedBlocks is what a lookup is taken to read once an index points at its files.
	indexedBlocks = 4

	wholeValues, words = "NO_OP_ANALYZER", "LOG_ANALYZER"
)

var (
	// searchable matches the conditions that cannot prune blocks, but that a search index serves.
	searchable = regexp.MustCompile(`(?i)^(search\s*\(|(json_value|json_extract_scalar|string|lax_string|lower|upper)\s*\(.*\)\s*(=|in\b))`)
	aggregates = regexp.MustCompile(`(?i)\bgroup\s+by\b|\b(count|countif|sum|avg|min|max|approx_\w+)\s*\(`)
)

// lookup is a column in which scans seek a few rows by a string or a JSON value, with no date.
type lookup struct {
	// name is the top-level column, which is what an index lists.
	name     string
	leaf     int
	analyzer string
	// share is of the scans' flat bytes.
	share float64
}

// sought gives the analyzer that would serve each leaf by which a scan looks rows up.
func (p *profile) sought(r read) map[int]string {
	if r.Changes {
		return nil
	}
	var leaves map[int]string
	add := func(leaf int, analyzer string) {
		if leaves == nil {
			leaves = map[int]string{}
		}
		leaves[leaf] = analyzer
	}
	for leaf, w := range r.wants {
		c := p.columns[leaf]
		if c.typ.Calendar() {
			return nil
		}
		if w.points > 0 && c.typ.Kind == value.String && (c.keyLike || c.distinct >= manyValues && !aggregates.MatchString(r.Shape.Text)) {
			add(leaf, wholeValues)
		}
	}
	for _, blind := range r.Blind {
		leaf := p.Schema[blind.Column]
		holdsText := leaf.Type.Kind == value.String || p.Column(leaf.Path[0]).Base() == "JSON"
		// JSON kept in a STRING column is indexed as text, which JSON_VALUE cannot use.
		parsesText := leaf.Type.Kind == value.String && strings.HasPrefix(strings.ToLower(blind.Text), "json_")
		if holdsText && !parsesText && searchable.MatchString(blind.Text) {
			add(blind.Column, words)
		}
	}
	return leaves
}

// looksLikeKey reports whether most of a column's constants look like e-mail addresses or tokens.
func (c *column) looksLikeKey() bool {
	keys := 0
	for constant := range c.constants {
		if len(constant.Bytes) >= keyLength && strings.ContainsAny(constant.Bytes, "0123456789@") {
			keys++
		}
	}
	// A few values that come again and again are categories, whatever they look like.
	return 2*keys > len(c.constants) && (len(c.constants) == 1 || c.distinct >= fewValues)
}

func (p *profile) findLookups() {
	p.lookups = nil
	found := map[int]lookup{}
	for i := range p.reads {
		r := &p.reads[i]
		r.sought = p.sought(*r)
		for leaf, analyzer := range r.sought {
			if found[leaf].analyzer != words {
				found[leaf] = lookup{name: p.Schema[leaf].Path[0], leaf: leaf, analyzer: analyzer}
			}
		}
	}
	for _, leaf := range slices.Sorted(maps.Keys(found)) {
		l := found[leaf]
		if l.share = p.share(func(r read) bool { return r.sought[leaf] != "" }); l.share >= worthServing {
			p.lookups = append(p.lookups, l)
		}
	}
	slices.SortStableFunc(p.lookups, func(a, b lookup) int { return cmp.Compare(b.share, a.share) })
}

func covers(index *catalog.Index, column string) bool {
	return index != nil && (index.Columns == nil || slices.ContainsFunc(index.Columns, func(name string) bool { return strings.EqualFold(name, column) }))
}

// unindexed lists the columns whose lookups neither today's index nor today's clustering serves.
func (p *profile) unindexed() (names []string) {
	if p.bytes < catalog.MinIndexedBytes {
		return nil
	}
	for _, l := range p.lookups {
		leads := l.analyzer == wholeValues && !p.Today.Partition.Exists() && slices.Index(p.Today.Cluster, l.name) == 0
		if !leads && !covers(p.Index, l.name) && !slices.Contains(names, l.name) {
			names = append(names, l.name)
		}
	}
	return names
}

// indexFor is today's index, widened to some columns. It is nil if it need not change.
func (p *profile) indexFor(columns []string) *catalog.Index {
	if columns == nil {
		return nil
	}
	if p.Index != nil {
		return &catalog.Index{Name: p.Index.Name, Analyzer: p.Index.Analyzer, Columns: slices.Concat(p.Index.Columns, columns)}
	}
	index := &catalog.Index{Name: "floorplan_search", Analyzer: wholeValues, Columns: columns}
	if slices.ContainsFunc(p.lookups, func(l lookup) bool { return l.analyzer == words }) {
		index.Analyzer = words
	}
	return index
}

// indexShare is the share of the table that a scan reads through an index, or 1 if it cannot use it.
func (p *profile) indexShare(r read, index *catalog.Index) float64 {
	for leaf := range r.sought {
		if covers(index, p.Schema[leaf].Path[0]) {
			return min(1, indexedBlocks*catalog.BlockBytes*float64(max(1, r.wants[leaf].points))/p.bytes)
		}
	}
	return 1
}
