package lex

import (
	"slices"
	"strings"
)

// Masked is the statement without its constants or comments, fit to show.
func (ts Tokens) Masked() string {
	doubtful := ts.likelyStrings()
	return ts.Join(func(i int, t Token) string {
		if _, found := slices.BinarySearch(doubtful, i); found || t.Constant() {
			return "?"
		}
		return t.Text
	})
}

// Opening is as much as is fit to show of a statement that did not parse. A quote or a comment of
// another dialect may have gone unnoticed, and text that is not SQL at all may hold anything.
func (ts Tokens) Opening() string {
	if !ts.At(0).Is("(", "select", "with", "from", "insert", "update", "delete", "merge", "create", "copy", "call", "execute", "exec", "do") {
		return ""
	}
	for i, t := range ts {
		if t.HasQuotes() || strings.HasPrefix(t.Text, "#") || t.Is("//") || ts.Has(i, "/", "/") {
			return ts[:i].Masked() + " …"
		}
	}
	return ts.Masked()
}

// Doubtful lists the double-quoted names that stand alone. They are strings if the log is in another
// dialect than the one given.
func (ts Tokens) Doubtful() (names []string) {
	for i, t := range ts {
		if ts.quotedAlone(i) {
			names = append(names, t.Name())
		}
	}
	return names
}

func (ts Tokens) quotedAlone(i int) bool {
	return ts[i].Kind == Quoted && ts[i].Text[0] == '"' && !ts.Has(i-1, ".") && !ts.At(i+1).Is(".", "(")
}

// likelyStrings lists the places of those that stand where SQL has its constants as a rule.
func (ts Tokens) likelyStrings() (places []int) {
	// inList has, for each open bracket, whether it holds arguments or values and not a query.
	inList := []bool{false}
	for i, t := range ts {
		switch {
		case t.Is("(", "["):
			inList = append(inList, !ts.At(i+1).Is("select", "with", "from", "partition", "order"))
		case t.Is(")", "]"):
			inList = inList[:max(len(inList)-1, 1)]
		case !ts.quotedAlone(i):
		case ts.At(i - 1).Is(beforeConstants...), ts.Has(i-2, "in", "("), ts.Has(i-2, "values", "("), ts.Has(i-3, ")", ",", "("),
			ts.Has(i-1, "when") && ts.Has(i+1, "then"), strings.ContainsAny(t.Text, "@/:"),
			ts.Has(i-1, ",") && inList[len(inList)-1], ts.Has(i-3, "between") && ts.Has(i-1, "and"):
			places = append(places, i)
		}
	}
	return places
}

var beforeConstants = []string{
	"=", "==", "<>", "!=", "<=>", "<", "<=", ">", ">=", "||", "[", "like", "ilike", "rlike", "regexp", "between", "then", "else", "date", "timestamp",
}
