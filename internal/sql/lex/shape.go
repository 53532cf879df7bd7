package lex

import (
	"encoding/binary"
	"regexp"
	"slices"
)

// Shape is a statement taken apart into what it shares with others and what is its own. Its
// buffers are reused from one statement to the next.
type Shape struct {
	// Tokens has each list of constants reduced to one member, and VALUES to one row.
	Tokens Tokens
	// Key is the same for statements that differ only in constants, comments and spacing.
	Key []byte
	// Rows counts the rows of VALUES.
	Rows   int
	packed []byte
}

// Load takes a statement apart.
func (s *Shape) Load(d Dialect, statement Tokens) {
	s.Tokens, s.Key, s.packed, s.Rows = s.Tokens[:0], s.Key[:0], s.packed[:0], 0
	for i := 0; i < len(statement); {
		i = s.take(d, statement, i)
	}
	for _, t := range s.Tokens {
		s.Key = append(s.Key, byte(t.Kind))
		switch {
		case t.Slot():
			s.pack(t)
		case t.Kind == Word && d != BigQuery:
			s.Key = appendLower(s.Key, t.Text)
		default:
			s.Key = append(s.Key, t.Text...)
		}
	}
}

// Slot reports whether the token is a constant that varies within a shape.
func (t Token) Slot() bool { return t.Constant() && !t.Fixed }

func appendLower(key []byte, word string) []byte {
	for _, c := range []byte(word) {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		key = append(key, c)
	}
	return key
}

var dataFile = regexp.MustCompile(`(?i)\.(parquet|pq|[ct]sv|json|jsonl|ndjson)(\.\w+)?'$`)

// FileReaders are DuckDB's functions whose first argument says where a table is.
var FileReaders = []string{"read_parquet", "parquet_scan", "delta_scan", "iceberg_scan"}

// take copies the token at i, or the list that it opens, and returns where to go on.
func (s *Shape) take(d Dialect, ts Tokens, i int) int {
	t := ts[i]
	if t.Kind == String && d == DuckDB && ts.At(i-1).Is("from", "join", ",") {
		t.Fixed = dataFile.MatchString(t.Text)
	}
	s.Tokens = append(s.Tokens, t)
	switch {
	case t.Kind != Symbol || t.Depth() <= 0:
	case ts.At(i-1).Is(FileReaders...) || ts.At(i-1).Is("identifier", "table") && ts.At(i+1).Kind == String:
		end := ts.Find(i+1, ",")
		for _, argument := range ts[i+1 : end] {
			argument.Fixed = argument.Kind == String
			s.Tokens = append(s.Tokens, argument)
		}
		return end
	case ts.At(i - 1).Is("in"), t.Text == "[" && (ts.Has(i-2, "unnest", "(") || ts.Has(i-3, "any", "(", "array")):
		return s.takeList(ts, i+1)
	case ts.At(i - 1).Is("values"):
		return s.takeRows(ts, i)
	}
	return i + 1
}

// takeList reduces members that differ in one constant, such as DATE '…', DATE '…', to the first.
func (s *Shape) takeList(ts Tokens, start int) int {
	const longestMember = 8
	width := ts[:min(len(ts), start+longestMember)].Find(start, ",") - start
	first := ts[start : start+width]
	varying := slices.IndexFunc(first, Token.Constant)
	if varying < 0 || first.Contains("select", "from", "values") {
		return start
	}
	var more []string
	end := start + width
	for ; ts.Has(end, ",") && end+width < len(ts); end += 1 + width {
		member := ts[end+1 : end+1+width]
		for j, t := range member {
			if t.Kind != first[j].Kind || j != varying && t.Text != first[j].Text {
				return start
			}
		}
		more = append(more, member[varying].Text)
	}
	if ts.At(end).Depth() >= 0 {
		return start
	}
	s.Tokens = append(s.Tokens, first...)
	s.Tokens[len(s.Tokens)-width+varying].More = more
	return end
}

// takeRows keeps the first row of VALUES, unless some row holds a subquery.
func (s *Shape) takeRows(ts Tokens, open int) int {
	first := ts.Close(open)
	end, rows := first, 1
	for ; ts.Has(end+1, ",", "("); rows++ {
		end = ts.Close(end + 2)
	}
	if end >= len(ts) {
		s.Tokens = append(s.Tokens, ts[open+1:]...)
		return end
	}
	if s.Rows += rows; ts[open:end].Contains("select") {
		first = end
	}
	s.Tokens = append(s.Tokens, ts[open+1:first+1]...)
	return end + 1
}

func (s *Shape) pack(t Token) {
	s.packed = binary.AppendUvarint(s.packed, uint64(1+len(t.More)))
	s.packed = append(binary.AppendUvarint(s.packed, uint64(len(t.Text))), t.Text...)
	for _, text := range t.More {
		s.packed = append(binary.AppendUvarint(s.packed, uint64(len(text))), text...)
	}
}

// Constants is a statement's constants, packed tightly: a log keeps very many.
type Constants string

// Constants copies the statement's constants.
func (s *Shape) Constants() Constants { return Constants(s.packed) }

// Unpack gives each slot its constant as written, or the members of its list.
func (c Constants) Unpack() [][]string {
	number := func() int {
		n, size := binary.Uvarint([]byte(c[:min(len(c), binary.MaxVarintLen32)]))
		c = c[size:]
		return int(n)
	}
	var slots [][]string
	for c != "" {
		members := make([]string, number())
		for i := range members {
			size := number()
			members[i], c = string(c[:size]), c[size:]
		}
		slots = append(slots, members)
	}
	return slots
}
