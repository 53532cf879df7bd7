package lex

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"
)

var (
	withClause = regexp.MustCompile(`(?i)^with\s+(recursive\s|\S+\s+as\s*\()`)
	write      = regexp.MustCompile(`(?i)^((insert|merge)\s+(into|overwrite)|delete\s+from|update\s+\S+\s+set)\s`)
)

// cut returns the first statement of a text and what follows it. A statement ends at a semicolon,
// or, in a file that has none, where a line starts another that cannot continue it.
func cut(d Dialect, text string) (statement, rest string) {
	s := scanner{dialect: d, text: text}
	first, depth, complete := -1, 0, false
	var opening, last Token
	for t := s.next(); t.Kind != End; last, t = t, s.next() {
		if t.Kind == Symbol && t.Text == ";" {
			if first >= 0 {
				return text[first:s.start], text[s.at:]
			}
			continue
		}
		if first < 0 {
			first, opening, complete = s.start, t, t.Is("use", "set", "show", "delete", "update")
		}
		if depth += t.Depth(); depth != 0 || t.Kind != Word {
			continue
		}
		if complete && s.start > first && (text[s.start-1] == '\n' || text[s.start-1] == '\r') && startsAnother(opening, last, t, text[s.start:]) {
			return text[first:s.start], text[s.start:]
		}
		complete = complete || t.Is("select")
	}
	if first < 0 {
		return "", ""
	}
	return text[first:], ""
}

func startsAnother(opening, last, t Token, rest string) bool {
	continues := last.Is("union", "except", "intersect", "minus", "all", "distinct", "name", "corresponding", "|>") ||
		opening.Is("from") && t.Is("insert") // Hive's several inserts from one scan
	rest = rest[:min(len(rest), 256)]
	return !continues && (t.Is("select") || t.Is("with") && withClause.MatchString(rest) || !last.Is("then", "else", "do", "begin") && write.MatchString(rest))
}

// Split yields the statements of a stream, in memory that does not grow with it. Of a statement
// past MaxBytes it yields only the start, which is still past the limit.
func Split(d Dialect, r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var text string
		var buffer bytes.Buffer
		more, skipping := true, false
		for more || text != "" {
			if more && len(text) <= MaxBytes {
				buffer.Reset()
				buffer.WriteString(text)
				_, err := io.CopyN(&buffer, r, 2*MaxBytes)
				if text, more = buffer.String(), err == nil; err != nil && !errors.Is(err, io.EOF) {
					yield("", err)
					return
				}
			}
			if skipping {
				var ended bool
				_, text, ended = strings.Cut(text, ";")
				skipping = !ended
				continue
			}
			var statement string
			statement, text = cut(d, text)
			skipping = len(statement) > MaxBytes && text == ""
			if statement != "" && !yield(statement, nil) {
				return
			}
		}
	}
}
