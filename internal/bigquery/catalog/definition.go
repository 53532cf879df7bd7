package catalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/zetajones/lexer"
	"github.com/sqlc-dev/zetajones/token"

	"floorplan/internal/layout"
)

// definition is a CREATE statement from a view's ddl column. It is read as tokens, because
// BigQuery writes clauses there that the parser does not know.
type definition struct {
	text   string
	tokens []token.Token
}

func lexDefinition(text string) (definition, error) {
	tokens, err := lexer.Lex(text)
	return definition{text, tokens}, err
}

func (d definition) span(tokens []token.Token) string {
	if len(tokens) == 0 {
		return ""
	}
	return d.text[tokens[0].Pos:tokens[len(tokens)-1].End]
}

func isWord(t token.Token, words ...string) bool {
	return t.Kind == token.IDENT && slices.Contains(words, strings.ToUpper(t.Image))
}

// outermost finds the first token outside all brackets that match accepts, or the end.
func outermost(tokens []token.Token, match func(token.Token) bool) int {
	depth := 0
	for i, t := range tokens {
		if depth == 0 && match(t) {
			return i
		}
		switch t.Kind {
		case token.LPAREN, token.LBRACKET:
			depth++
		case token.RPAREN, token.RBRACKET:
			depth--
		}
	}
	return len(tokens)
}

func ofKind(kind token.Kind) func(token.Token) bool {
	return func(t token.Token) bool { return t.Kind == kind }
}

func endsClause(t token.Token) bool {
	return t.Kind == token.SEMICOLON || t.Kind == token.EOF || isWord(t, "PARTITION", "CLUSTER", "OPTIONS", "AS", "WITH")
}

// clause is what follows a keyword and any BY, up to the next clause.
func (d definition) clause(keyword string) []token.Token {
	head := d.tokens[:outermost(d.tokens, func(t token.Token) bool { return isWord(t, "AS") })]
	rest := head[outermost(head, func(t token.Token) bool { return isWord(t, keyword) }):]
	if len(rest) < 3 {
		return nil
	}
	if rest = rest[1:]; isWord(rest[0], "BY") {
		rest = rest[1:]
	}
	// A column may be called cluster or options, so the first item and those after commas end nothing.
	if rest[0].Kind == token.LPAREN {
		return rest
	}
	for end := 1; ; end++ {
		end += outermost(rest[end:], endsClause)
		if end == len(rest) || rest[end-1].Kind != token.COMMA {
			return rest[:end]
		}
	}
}

// bracketed is what the first pair of round brackets holds.
func bracketed(tokens []token.Token) []token.Token {
	inside := tokens[min(outermost(tokens, ofKind(token.LPAREN))+1, len(tokens)):]
	return inside[:outermost(inside, ofKind(token.RPAREN))]
}

func commaSeparated(tokens []token.Token) [][]token.Token {
	var items [][]token.Token
	for len(tokens) > 0 {
		end := outermost(tokens, ofKind(token.COMMA))
		if end > 0 {
			items = append(items, tokens[:end])
		}
		tokens = tokens[min(end+1, len(tokens)):]
	}
	return items
}

// names takes the first word of each item in a list.
func names(list []token.Token) []string {
	var found []string
	for _, item := range commaSeparated(list) {
		found = append(found, Unquote(item[0].Image))
	}
	return found
}

// list is the bracketed list that follows the name of a table, or of an index's table.
func (d definition) list() []token.Token {
	return bracketed(d.tokens[:outermost(d.tokens, endsClause)])
}

func (d definition) options() map[string]string {
	options := map[string]string{}
	for _, entry := range commaSeparated(bracketed(d.clause("OPTIONS"))) {
		if len(entry) > 2 {
			options[strings.ToLower(entry[0].Image)] = d.span(entry[2:])
		}
	}
	return options
}

func (d definition) partitioning() Partitioning {
	expression := d.clause("PARTITION")
	if len(expression) == 0 {
		return Partitioning{}
	}
	p := Partitioning{Column: Unquote(expression[0].Image), Grain: layout.Day}
	arguments := commaSeparated(bracketed(expression))
	if len(arguments) > 0 {
		p.Column = Unquote(arguments[0][0].Image)
	}
	if len(arguments) > 1 {
		p.Grain = layout.Grain(strings.ToLower(arguments[1][0].Image))
	}
	if len(arguments) > 1 && isWord(expression[0], "RANGE_BUCKET") {
		bounds := [3]int64{2: 1}
		for i, bound := range commaSeparated(bracketed(arguments[1])) {
			if n, err := strconv.ParseInt(d.span(bound), 10, 64); err == nil && i < len(bounds) {
				bounds[i] = n
			}
		}
		return Partitioning{Column: p.Column, Start: bounds[0], End: bounds[1], Width: bounds[2]}
	}
	return p
}
