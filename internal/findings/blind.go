package findings

import (
	"fmt"
	"slices"

	"floorplan/internal/phrase"
	"floorplan/internal/predicate"
	"floorplan/internal/workload"
)

// maxBlindFilters bounds a list that generated SQL can make endless. The most frequent are kept.
const maxBlindFilters = 10

// blindGroup is one masked condition, with the scans that have it.
type blindGroup struct {
	workload.Blind
	scans   []workload.Scan
	queries float64
}

func (s Subject) blindFilters() []Finding {
	var groups []*blindGroup
	byText := map[string]*blindGroup{}
	for _, scan := range s.Scans {
		for i, blind := range scan.Blind {
			group := byText[blind.Text]
			if group == nil {
				group = &blindGroup{Blind: blind}
				byText[blind.Text], groups = group, append(groups, group)
			}
			only := scan
			only.Blind = scan.Blind[i : i+1]
			group.scans, group.queries = append(group.scans, only), group.queries+scan.Weight
		}
	}
	slices.SortStableFunc(groups, func(a, b *blindGroup) int { return int(b.queries - a.queries) })
	var found []Finding
	for _, group := range groups[:min(len(groups), maxBlindFilters)] {
		found = append(found, s.blindFilter(group))
	}
	return found
}

func (s Subject) blindFilter(g *blindGroup) Finding {
	column := s.Table.Schema[g.Column].Name()
	each := func(cost float64) string { return phrase.Bytes(cost * s.Queries / g.queries) }
	today := s.cost(g.scans, func(scan *workload.Scan) float64 { return s.read(scan).Bytes })
	finding := Finding{
		Code: FilterCannotPrune,
		Message: fmt.Sprintf("%s hides %s from statistics, so it skips nothing in %s, of %s each.",
			g.Text, column, phrase.Plural(g.queries, "scan"), each(today)),
		Cure:          fmt.Sprintf("Compare the bare column %s with constants, or store the expression as a column and filter on that.", column),
		BytesPerQuery: today,
	}
	if g.Better == "" {
		return finding
	}
	mended := s.cost(g.scans, func(scan *workload.Scan) float64 {
		better := *scan
		better.Filter = predicate.And(scan.Filter, scan.Blind[0].Filter)
		return s.read(&better).Bytes
	})
	finding.Cure = fmt.Sprintf("Write %s instead: in today's order that reads %s.", g.Better, each(mended))
	if mended > today/2 {
		finding.Cure += " Then advise again, since the order can serve it."
	} else {
		finding.BytesPerQuery -= mended
	}
	return finding
}

// Unread names the commonest condition that floorplan could not work out, and counts them all.
func Unread(scans []workload.Scan) []Finding {
	var total float64
	var commonest string
	counts := map[string]float64{}
	for _, scan := range scans {
		for _, unread := range scan.Unread {
			if counts[unread.Text] += scan.Weight; counts[unread.Text] > counts[commonest] {
				commonest = unread.Text
			}
		}
		total += scan.Weight * float64(min(len(scan.Unread), 1))
	}
	if total == 0 {
		return nil
	}
	return []Finding{{
		Code: FilterNotRead,
		Message: fmt.Sprintf("In %s floorplan cannot work out a condition, most often %s. It counts as skipping nothing, though an engine may prune by it.",
			phrase.Plural(total, "scan"), commonest),
		Cure: "To have it count, give a log in which it compares the bare column with a plain constant or a parameter.",
	}}
}
