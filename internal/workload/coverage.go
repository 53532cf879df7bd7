package workload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"floorplan/internal/phrase"
	"floorplan/internal/querylog"
)

// shownReasons is how many of the commonest reasons a Coverage lists.
const shownReasons = 5

// Coverage says how much of a log the figures rest on. A script counts as one query, understood
// when all its statements are.
type Coverage struct {
	// Total does not count what was left out.
	Total      int64 `json:"total"`
	Understood int64 `json:"understood"`
	// Bytes is what the engines say that those queries scanned, or 0.
	Bytes           int64 `json:"bytes,omitempty"`
	UnderstoodBytes int64 `json:"understood_bytes,omitempty"`
	// Reasons are the commonest for which the rest was not understood.
	Reasons []Reason                    `json:"reasons,omitempty"`
	LeftOut map[querylog.Omission]int64 `json:"left_out,omitempty"`
}

// Reason is why some queries were not understood.
type Reason struct {
	Reason  string `json:"reason"`
	Queries int64  `json:"queries"`
	Bytes   int64  `json:"bytes,omitempty"`
	// Example is the start of one of them, with constants masked.
	Example string `json:"example,omitempty"`
}

// Coverage counts the queries whose scans, columns and filters were resolved.
func (b *Binding) Coverage() Coverage {
	const exampleLength = 200
	c := Coverage{LeftOut: maps.Clone(b.log.leftOut)}
	reasons := map[string]Reason{}
	for _, t := range b.log.tallies() {
		c.Total, c.Bytes = c.Total+t.entries, c.Bytes+t.bytes
		failed := slices.IndexFunc(t.shapes, func(s *shape) bool { return b.resolved[s.number].problem() != "" })
		if failed < 0 {
			c.Understood, c.UnderstoodBytes = c.Understood+t.entries, c.UnderstoodBytes+t.bytes
			continue
		}
		s := t.shapes[failed]
		why, example := b.resolved[s.number].problem(), strings.ToValidUTF8(s.Text[:min(len(s.Text), exampleLength)], "")
		if errors.Is(b.resolved[s.number].err, errQuotedString) {
			example, _, _ = strings.Cut(example, `"`)
		}
		r := reasons[why]
		reasons[why] = Reason{why, r.Queries + t.entries, r.Bytes + t.bytes, min(cmp.Or(r.Example, example), example)}
	}
	c.Reasons = slices.SortedFunc(maps.Values(reasons), func(a, b Reason) int {
		return cmp.Or(cmp.Compare(b.Queries, a.Queries), cmp.Compare(a.Reason, b.Reason))
	})
	c.Reasons = c.Reasons[:min(len(c.Reasons), shownReasons)]
	return c
}

var omissionNouns = map[querylog.Omission]string{
	querylog.Failed: "failure", querylog.Unfinished: "unfinished job", querylog.CacheHit: "cache hit",
	querylog.ScriptParent: "script parent", querylog.NoText: "empty row", querylog.NoQuery: "other statement",
}

// String says in a sentence or two how much was understood, and what was left out.
func (c Coverage) String() string {
	text := fmt.Sprintf("Understood %s of %s", phrase.Count(c.Understood), phrase.Plural(c.Total, "query"))
	if c.Bytes > 0 {
		text += fmt.Sprintf(", which scanned %s of the log's %s", phrase.Percent(float64(c.UnderstoodBytes)/float64(c.Bytes)), phrase.Bytes(c.Bytes))
	}
	if len(c.LeftOut) > 0 {
		text += ". Left out " + listOmissions(c.LeftOut)
	}
	return text + "."
}

func listOmissions(leftOut map[querylog.Omission]int64) string {
	var parts []string
	for _, why := range slices.Sorted(maps.Keys(leftOut)) {
		parts = append(parts, phrase.Plural(leftOut[why], omissionNouns[why]))
	}
	return phrase.List(parts)
}
