package lex

import (
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
)

// template matches what a scheduler fills in within a string: '{{ ds }}' or '${day}'.
var template = regexp.MustCompile(`\{\{.*\}\}|\$\{.*\}`)

// Decode reads a constant as written. It returns Number with the text unchanged, String with its
// contents, Param where the value is not in the text, or Broken for an escape it does not know.
func Decode(d Dialect, written string) (Kind, string) {
	if written[0] == '.' || digit(written[0]) {
		return Number, written
	}
	if tag := dollarTag.FindString(written); tag != "" && len(written) >= 2*len(tag) {
		return String, written[len(tag) : len(written)-len(tag)]
	}
	open := strings.IndexAny(written, `'"`)
	if open < 0 || open > 0 && !wordByte[written[0]] {
		return Param, ""
	}
	prefix, quote := strings.ToLower(written[:open]), opener(d, written[open:])
	body := written[open+len(quote) : len(written)-len(quote)]
	switch {
	case strings.Contains(body, "{") && template.MatchString(body):
		return Param, ""
	case prefix == "x":
		if raw, err := hex.DecodeString(body); err == nil {
			return String, string(raw)
		}
		return Broken, ""
	case prefix == "b" && d != BigQuery:
		return Broken, ""
	case strings.Contains(prefix, "r"):
		return String, body
	case d.Backslashes() || prefix == "e":
		return unescape(body, quote)
	default:
		return String, strings.ReplaceAll(body, quote+quote, quote)
	}
}

func unescape(body, quote string) (Kind, string) {
	var text strings.Builder
	for {
		i := strings.IndexByte(body, '\\')
		if i < 0 {
			return String, text.String() + strings.ReplaceAll(body, quote+quote, quote)
		}
		text.WriteString(strings.ReplaceAll(body[:i], quote+quote, quote))
		if i+1 < len(body) && strings.IndexByte("'\"`", body[i+1]) >= 0 {
			text.WriteByte(body[i+1])
			body = body[i+2:]
			continue
		}
		// Engines agree on these escapes, and differ on the rest.
		r, _, rest, err := strconv.UnquoteChar(body[i:], 0)
		if err != nil || !strings.Contains(`\ntru`, body[i+1:i+2]) {
			return Broken, ""
		}
		text.WriteRune(r)
		body = rest
	}
}
