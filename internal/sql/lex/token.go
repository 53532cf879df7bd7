package lex

import (
	"slices"
	"strings"
)

// Kind is a class of token.
type Kind uint8

// The kinds. Those from Number on are constants.
const (
	End    Kind = iota // what lies beyond either end of a statement
	Word               // a keyword or a bare name
	Quoted             // a name in quotes
	Symbol
	Number
	String
	Param  // a placeholder, or a template's variable
	Broken // a string or a comment that never ends
)

// Token is one piece of a statement.
type Token struct {
	Kind Kind
	// Spaced says that white space or a comment came before it.
	Spaced bool
	// Fixed marks a string that names a table, and so belongs to the shape.
	Fixed bool
	// Text is as written, quotes included.
	Text string
	// More holds the other members of a list that Shape has reduced to this one.
	More []string
}

// Is reports whether the token is one of some keywords or symbols, in any letter case.
func (t Token) Is(texts ...string) bool {
	if t.Kind != Word && t.Kind != Symbol {
		return false
	}
	for _, text := range texts {
		if len(text) == len(t.Text) && strings.EqualFold(text, t.Text) {
			return true
		}
	}
	return false
}

// Constant reports whether the token is a literal, or stands for one.
func (t Token) Constant() bool { return t.Kind >= Number }

// HasQuotes reports whether the token has, or opens, quotes that some dialect puts around a string.
func (t Token) HasQuotes() bool { return strings.ContainsAny(t.Text, `'"`) }

// Named reports whether the token can be a name.
func (t Token) Named() bool { return t.Kind == Word || t.Kind == Quoted }

// Name is a name without its quotes.
func (t Token) Name() string {
	if t.Kind != Quoted {
		return t.Text
	}
	quote := t.Text[:1]
	return strings.ReplaceAll(t.Text[1:len(t.Text)-1], quote+quote, quote)
}

// Depth is 1 for an opening bracket of any kind, and -1 for a closing one.
func (t Token) Depth() int {
	if t.Kind == Symbol {
		switch t.Text[0] {
		case '(', '[', '{':
			return 1
		case ')', ']', '}':
			return -1
		}
	}
	return 0
}

// Tokens is a statement, or a part of one.
type Tokens []Token

// SQL makes the tokens of a fragment that floorplan itself writes.
func SQL(fragment string) Tokens { return Scan(DuckDB, " "+fragment, nil) }

// Concat joins fragments.
func Concat(parts ...Tokens) Tokens { return slices.Concat(parts...) }

// At is the token at i, which may be out of range.
func (ts Tokens) At(i int) Token {
	if i < 0 || i >= len(ts) {
		return Token{}
	}
	return ts[i]
}

// From is the tokens from i on, which may be none.
func (ts Tokens) From(i int) Tokens { return ts[min(i, len(ts)):] }

// Has reports whether a sequence of keywords or symbols starts at i.
func (ts Tokens) Has(i int, texts ...string) bool {
	for j, text := range texts {
		if !ts.At(i + j).Is(text) {
			return false
		}
	}
	return true
}

// Contains reports whether any of some keywords occurs, at any depth.
func (ts Tokens) Contains(texts ...string) bool {
	return slices.ContainsFunc(ts, func(t Token) bool { return t.Is(texts...) })
}

// Find returns the first of some keywords from i on that is outside brackets and CASE. Failing
// that, it returns the end of the enclosing bracket, or of the tokens.
func (ts Tokens) Find(i int, texts ...string) int {
	for depth, cases := 0, 0; i < len(ts); i++ {
		t := ts[i]
		keyword := depth == 0 && !ts.At(i-1).Is(".")
		switch {
		case keyword && cases == 0 && t.Is(texts...):
			return i
		case keyword && t.Is("case"):
			cases++
		case keyword && cases > 0 && t.Is("end"):
			cases--
		}
		if depth += t.Depth(); depth < 0 {
			return i
		}
	}
	return len(ts)
}

// Close returns the bracket that closes the one at i.
func (ts Tokens) Close(i int) int { return ts.Find(i + 1) }

// Inside is what the bracket at i holds.
func (ts Tokens) Inside(i int) Tokens { return ts[:ts.Close(i)].From(i + 1) }

// Split cuts at each separator that is outside brackets.
func (ts Tokens) Split(separator string) []Tokens {
	var parts []Tokens
	for start := 0; start < len(ts); {
		end := ts.Find(start, separator)
		parts = append(parts, ts[start:end])
		start = end + 1
	}
	return parts
}

// TableName reads the dotted name at i, and returns where it ends.
func (ts Tokens) TableName(d Dialect, i int) (name []string, end int) {
	for ts.At(i).Named() {
		part, quoted := ts[i].Name(), ts[i].Kind == Quoted
		for i++; d == BigQuery && ts.Has(i, "-") && !ts[i].Spaced && ts.At(i+1).Kind == Word; i += 2 {
			part += "-" + ts[i+1].Text
		}
		if d == BigQuery {
			name = append(name, strings.Split(part, ".")...)
		} else {
			name = append(name, d.Fold(part, quoted))
		}
		if !ts.Has(i, ".") || !ts.At(i+1).Named() {
			break
		}
		i++
	}
	return name, i
}

// afterTable are the keywords that may follow a table that has no alias.
var afterTable = strings.Fields(`where group having qualify window order limit offset fetch union intersect except minus join inner
	left right full cross natural semi anti lateral on using for tablesample pivot unpivot`)

// Alias is the [AS] name that may follow a table, at i.
func (ts Tokens) Alias(i int) Tokens {
	switch t := ts.At(i); {
	case t.Is("as") && ts.At(i+1).Named():
		return ts[i : i+2]
	case t.Named() && !t.Is(afterTable...):
		return ts[i : i+1]
	}
	return nil
}

// Join writes tokens on one line, each as spell has it.
func (ts Tokens) Join(spell func(i int, t Token) string) string {
	var text strings.Builder
	for i, t := range ts {
		if i > 0 && (t.Spaced || t.Kind != Symbol && ts[i-1].Kind != Symbol) {
			text.WriteByte(' ')
		}
		text.WriteString(spell(i, t))
	}
	return text.String()
}

// String is the statement as written, less its comments.
func (ts Tokens) String() string { return ts.Join(func(_ int, t Token) string { return t.Text }) }
