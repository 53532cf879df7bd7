package lex

import (
	"errors"
	"fmt"
	"math/bits"
)

// The limits on one statement. They keep the parsers, which recurse and backtrack, within bounds.
const (
	// MaxBytes is four times what BigQuery and Snowflake accept.
	MaxBytes = 4 << 20
	// maxTokens counts a list of constants, or the rows of VALUES, once.
	maxTokens = 100_000
	maxDepth  = 250
	// maxDoubled bounds nested "((SELECT", each of which doubles the time that the parsers of
	// BigQuery and Postgres take: they try it as a query, and then as an expression.
	maxDoubled = 12
)

// ErrTooLong is the reason for a statement past MaxBytes.
var ErrTooLong = fmt.Errorf("longer than %d MiB", MaxBytes>>20)

// Check refuses a statement that is past a limit, or that no parser could accept.
func (ts Tokens) Check(d Dialect) error {
	if len(ts) > maxTokens {
		return fmt.Errorf("more than %d tokens", maxTokens)
	}
	doubled := []int{0} // for each open bracket, how many doubled ones enclose its contents
	cases := 0
	for i, t := range ts {
		switch last := len(doubled) - 1; {
		case t.Kind == Broken:
			return errors.New("a string or a comment is never closed")
		case t.Is("case"):
			cases++
		case t.Is("end"):
			cases = max(cases-1, 0)
		case t.Depth() < 0 && last == 0:
			return errors.New("a bracket is closed but never opened")
		case t.Depth() < 0:
			doubled = doubled[:last]
		case (d == BigQuery || d == Postgres) && t.Is("(") && ts.At(i+1).Is("select", "with", "values", "from", "table"):
			doubled = append(doubled, doubled[last]+ts.doublings(i))
		case t.Depth() > 0:
			doubled = append(doubled, doubled[last])
		}
		if len(doubled)+cases > maxDepth {
			return fmt.Errorf("nested more than %d deep", maxDepth)
		}
		if doubled[len(doubled)-1] > maxDoubled {
			return fmt.Errorf("subqueries in double parentheses nested more than %d deep", maxDoubled)
		}
	}
	if len(doubled) > 1 {
		return errors.New("a bracket is never closed: the text may be cut short")
	}
	return nil
}

// doublings is the logarithm of how many parentheses open together, up to the one at i.
func (ts Tokens) doublings(i int) int {
	extra := 0
	for ts.Has(i-1-extra, "(") {
		extra++
	}
	return bits.Len(uint(extra))
}
