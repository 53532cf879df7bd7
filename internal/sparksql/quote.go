// Package sparksql writes users' text into Spark SQL so that it stays text.
package sparksql

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
)

// Inert matches text that neither Spark's parser, its ${variable} substitution nor the statement
// splitter of its command line gives any meaning to, once it is in quotes.
var Inert = regexp.MustCompile(`^[\p{L}\p{N} _.,:/=+(){}<>#%@?"\[\]-]*$`)

// Text writes a string literal.
func Text(s string) string {
	var escaped strings.Builder
	for _, r := range s {
		if r == '`' || Inert.MatchString(string(r)) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return "'" + escaped.String() + "'"
}

// Backticks writes a name of several parts, such as a field within a struct.
func Backticks(parts ...string) string {
	written := make([]string, len(parts))
	for i, part := range parts {
		written[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
	}
	return strings.Join(written, ".")
}

var unruly = regexp.MustCompile(`;|\$\{|\pC`)

// Nameable reports whether backticks hold a name. They do not stop variables from being
// substituted, nor the command line from ending a statement.
func Nameable(parts ...string) bool { return !unruly.MatchString(strings.Join(parts, " ")) }
