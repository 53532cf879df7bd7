package lex

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Scan appends the tokens of a text. It never fails: what it cannot read is a Symbol or Broken.
func Scan(d Dialect, text string, into Tokens) Tokens {
	s := scanner{dialect: d, text: text}
	for t := s.next(); t.Kind != End; t = s.next() {
		into = append(into, t)
	}
	return into
}

type scanner struct {
	dialect Dialect
	text    string
	// start and at are the ends of the last token, whose kind is last.
	start, at int
	last      Kind
}

var (
	longSymbols = []string{"<=>", "->>", "::", "=>", "->", "|>", "<=", ">=", "<>", "!=", "==", "||", ":=", "@@"}
	// nextStatement is where a string that lacks its closing quote is taken to stop.
	nextStatement = regexp.MustCompile(`(?i)^;[ \t]*[\r\n]+(--.*\s+)*(select|with|insert|update|delete|merge|create|from)\s`)
	dollarTag     = regexp.MustCompile(`^\$([A-Za-z_]\w*)?\$`)
	placeholder   = regexp.MustCompile(`^(\$\{[^{}\n]*\}|%\(\w+\)s|\{\w+\})`)
	dbtTable      = regexp.MustCompile(`^\{\{-?\s*(?:ref|source)\(.*?['"](\w+)['"]\s*\)`)
	dbtConfig     = regexp.MustCompile(`^\{\{-?\s*config\(`)
	// dashedRest follows the digits in a BigQuery name such as my-project-42.sales.orders.
	dashedRest = regexp.MustCompile("^\\d\\w*(-\\w+){0,9}\\.[A-Za-z_`]")
)

func (s *scanner) next() Token {
	before := s.at
	s.skipSpace()
	s.start = s.at
	if s.at == len(s.text) {
		return Token{}
	}
	rest, spaced := s.text[s.at:], s.at > before
	kind, n := s.classify(rest, spaced)
	s.at, s.last = s.at+n, kind
	t := Token{Kind: kind, Spaced: spaced, Text: rest[:n]}
	if kind == Param {
		return s.templatedName(t)
	}
	return t
}

// templatedName reads dbt's {{ ref('t') }} as t, and drops the unknown qualifier of ${env}.t.
func (s *scanner) templatedName(t Token) Token {
	if table := dbtTable.FindStringSubmatch(t.Text); table != nil {
		t.Kind, t.Text = Word, table[1]
	} else if after := s.text[s.at:]; len(after) > 1 && after[0] == '.' && wordByte[after[1]] {
		n := wordEnd(after, 2)
		t.Kind, t.Text, s.at = Word, after[1:n], s.at+n
	} else if strings.HasPrefix(after, ".$") || strings.HasPrefix(after, ".{{") {
		rest := after[1:]
		if kind, n := s.classify(rest, false); kind == Param && !strings.HasPrefix(rest[n:], ".$") && !strings.HasPrefix(rest[n:], ".{{") {
			s.at += 1 + n
			return s.templatedName(Token{Kind: Param, Spaced: t.Spaced, Text: rest[:n]})
		}
	}
	s.last = t.Kind
	return t
}

func (s *scanner) skipSpace() {
	for s.at < len(s.text) {
		if c := s.text[s.at]; c <= ' ' {
			s.at++
		} else if !mayBeIgnored[c] {
			return
		} else if n := s.ignored(s.text[s.at:]); n > 0 {
			s.at += n
		} else {
			return
		}
	}
}

// ignored is the length of the comment, template tag, code fence or wide space that starts rest.
func (s *scanner) ignored(rest string) int {
	switch c := rest[0]; {
	case strings.HasPrefix(rest, "--"), strings.HasPrefix(rest, "```"),
		c == '#' && s.dialect == BigQuery, s.dialect == Snowflake && strings.HasPrefix(rest, "//"), s.clientCommand(rest):
		if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
			return end
		}
		return len(rest)
	case strings.HasPrefix(rest, "/*"):
		return s.blockComment(rest)
	case strings.HasPrefix(rest, "{%"):
		return through(rest, 2, "%}")
	case strings.HasPrefix(rest, "{#"):
		return through(rest, 2, "#}")
	case c == '{' && dbtConfig.MatchString(rest):
		return through(rest, 2, "}}")
	case c >= utf8.RuneSelf:
		return wideSpace(rest)
	}
	return 0
}

// clientCommand reports whether rest starts with psql's \echo, or the DuckDB shell's .read.
func (s *scanner) clientCommand(rest string) bool {
	between := (s.last == End || s.text[s.start] == ';') && (s.at == 0 || s.text[s.at-1] == '\n')
	return len(rest) > 1 && unicode.IsLetter(rune(rest[1])) && (rest[0] == '\\' && s.dialect == Postgres || rest[0] == '.' && s.dialect == DuckDB && between)
}

func wideSpace(rest string) int {
	if r, size := utf8.DecodeRuneInString(rest); unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' {
		return size
	}
	return 0
}

// through is the length of rest up to the end of the first closer after from, or 0.
func through(rest string, from int, closer string) int {
	if i := strings.Index(rest[from:min(len(rest), MaxBytes)], closer); i >= 0 {
		return from + i + len(closer)
	}
	return 0
}

func (s *scanner) blockComment(rest string) int {
	end, from := through(rest, 2, "*/"), 2
	for end > 0 && s.dialect.nestsComments() {
		inner := through(rest[:end], from, "/*")
		if inner == 0 || inner >= end-1 || end >= MaxBytes {
			break
		}
		from, end = inner, through(rest, end, "*/")
	}
	return end
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// These classes keep the commonest tokens off the slow paths: a log may have 10⁸ of them.
var (
	asciiWord    = byteClass(alphanumeric+"$", false)
	wordByte     = byteClass(alphanumeric, true)
	mayBeIgnored = byteClass("-`#/{\\.", true)
	loneSymbol   = byteClass("(),;*+[]", false)
)

func byteClass(members string, wide bool) (is [256]bool) {
	for c := range is {
		is[c] = wide && c >= utf8.RuneSelf || strings.IndexByte(members, byte(c)) >= 0
	}
	return is
}

func digit(c byte) bool { return '0' <= c && c <= '9' }

func wordEnd(rest string, i int) int {
	for i < len(rest) && (asciiWord[rest[i]] || rest[i] >= utf8.RuneSelf && wideSpace(rest[i:]) == 0) {
		i++
	}
	return i
}

func (s *scanner) classify(rest string, spaced bool) (Kind, int) {
	afterName := !spaced && (s.last == Word || s.last == Quoted)
	switch c := rest[0]; {
	case loneSymbol[c]:
		return Symbol, 1
	case digit(c) && s.withinName(rest), c == '$' && s.dialect == Snowflake && len(rest) > 1 && digit(rest[1]):
		return Word, wordEnd(rest, 1)
	case digit(c), c == '.' && !afterName && len(rest) > 1 && digit(rest[1]):
		return Number, numberEnd(rest)
	case wordByte[c]:
		n := wordEnd(rest, 1)
		if n <= 2 && n < len(rest) && s.opensString(rest[n]) && strings.Trim(rest[:n], "rRbBeExXnN") == "" {
			return s.quoted(rest, n, String)
		}
		return Word, n
	case s.opensString(c):
		return s.quoted(rest, 0, String)
	case c == '"' || c == '`':
		return s.quoted(rest, 0, Quoted)
	case strings.HasPrefix(rest, "/*"):
		return Broken, brokenEnd(rest)
	case c == '$' && s.dialect.dollarQuotes() && dollarTag.MatchString(rest):
		tag := dollarTag.FindString(rest)
		if n := through(rest, min(len(tag), MaxBytes), tag); n > 0 {
			return String, n
		}
		return Broken, brokenEnd(rest)
	}
	if n := s.param(rest); n > 0 {
		return Param, n
	}
	return Symbol, symbolEnd(rest)
}

func symbolEnd(rest string) int {
	if len(rest) > 1 && !wordByte[rest[1]] && rest[1] != ' ' {
		for _, symbol := range longSymbols {
			if symbol[0] == rest[0] && strings.HasPrefix(rest, symbol) {
				return len(symbol)
			}
		}
	}
	return 1
}

// withinName reports whether the digits that start rest continue a name: sales.2024_q1.
func (s *scanner) withinName(rest string) bool {
	if s.last != Symbol || s.at < 2 || !wordByte[s.text[s.at-2]] && s.text[s.at-2] != '`' {
		return false
	}
	joint := s.text[s.at-1]
	return joint == '.' || joint == '-' && s.dialect == BigQuery && dashedRest.MatchString(rest)
}

// numberEnd takes in an exponent, and a suffix such as Spark's 10L.
func numberEnd(rest string) int {
	i := 1
	for ; i < len(rest); i++ {
		c := rest[i]
		signed := (c == '+' || c == '-') && rest[i-1]|0x20 == 'e' && digit(rest[0]) && !strings.HasPrefix(rest, "0x")
		if c >= utf8.RuneSelf || !wordByte[c] && c != '.' && !signed {
			break
		}
	}
	return i
}

func (s *scanner) opensString(c byte) bool {
	return c == '\'' || c == '"' && s.dialect.doubleQuotesStrings()
}

// quoted reads a string or a name whose opening quote is at open, after any prefix.
func (s *scanner) quoted(rest string, open int, kind Kind) (Kind, int) {
	quote := opener(s.dialect, rest[open:])
	escapes := kind == String && (s.dialect.Backslashes() || open == 1 && rest[0]|0x20 == 'e')
	if s.dialect == Spark && open == 1 && rest[0]|0x20 == 'r' {
		escapes = false
	}
	for i := open + len(quote); i < min(len(rest), MaxBytes); i++ {
		switch c := rest[i]; {
		case c == '\\' && escapes:
			i++
		case c == ';' && len(quote) == 1 && startsStatement(rest[i:]):
			return Broken, i
		case c != quote[0] || !strings.HasPrefix(rest[i:], quote):
		case s.dialect != BigQuery && i+1 < len(rest) && rest[i+1] == c:
			i++
		default:
			return kind, i + len(quote)
		}
	}
	return Broken, brokenEnd(rest)
}

// opener is the quote that starts text: one character, or three in BigQuery.
func opener(d Dialect, text string) string {
	if d == BigQuery && (strings.HasPrefix(text, `'''`) || strings.HasPrefix(text, `"""`)) {
		return text[:3]
	}
	return text[:1]
}

func startsStatement(rest string) bool {
	const reach = 256
	return nextStatement.MatchString(rest[:min(len(rest), reach)])
}

// brokenEnd spares the statements that follow an unclosed string or comment.
func brokenEnd(rest string) int {
	if end := strings.IndexByte(rest, ';'); end > 0 {
		return end
	}
	return len(rest)
}

// param is the length of the placeholder that starts rest, in any client's notation, or 0.
func (s *scanner) param(rest string) int {
	named := len(rest) > 1 && wordByte[rest[1]]
	switch c := rest[0]; {
	case c == '?' && (s.dialect != Postgres || s.expectsValue() || s.last == Word && !s.beforeString()):
		return wordEnd(rest, 1)
	case s.dialect == Postgres && s.expectsValue() && strings.HasPrefix(rest, ":'"):
		return through(rest, 2, "'")
	case c == '$' && named, c == '@' && named && s.dialect != Snowflake:
		return wordEnd(rest, 1)
	case c == ':' && named && !digit(rest[1]) && (s.expectsValue() || s.text[s.at-1] == ' ' && s.last == Word):
		return wordEnd(rest, 1)
	case strings.HasPrefix(rest, "%s") && wordEnd(rest, 1) == 2:
		return 2
	case strings.HasPrefix(rest, "{{"):
		return through(rest, 2, "}}")
	case c == '$' || c == '%' || c == '{':
		return len(placeholder.FindString(rest[:min(len(rest), 128)]))
	}
	return 0
}

// expectsValue reports whether the last token was an operator, a comma or an opening parenthesis.
func (s *scanner) expectsValue() bool {
	before := strings.TrimRight(s.text[:s.at], " \t\r\n")
	return before == "" || s.last == Symbol && !strings.ContainsAny(before[len(before)-1:], ")[]}")
}

// beforeString tells Postgres's operator in doc ? 'key' from a placeholder.
func (s *scanner) beforeString() bool {
	return strings.HasPrefix(strings.TrimLeft(s.text[s.at+1:], " |&"), "'")
}
