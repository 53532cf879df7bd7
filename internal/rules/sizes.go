package rules

import (
	"fmt"

	"floorplan/internal/phrase"
)

const (
	// SmallFileBytes is the size under which opening a file costs about as much as reading it.
	SmallFileBytes = 8_000_000
	// goodFileBytes is a size at which requests and footers no longer matter.
	goodFileBytes = 64_000_000
)

// Sizes says how a table is divided.
type Sizes struct {
	Bytes float64 `json:"bytes"`
	Files float64 `json:"files"`
	// OneLevel says that the reader skips whole files only.
	OneLevel bool `json:"one_level,omitempty"`
	// Pages says that it also skips pages within a row group.
	Pages bool `json:"pages,omitempty"`
}

// step is the third rule: files make I/O efficient, and row groups and pages decide what is skipped.
func (s Sizes) step(f Figures) Step {
	step := Step{Rule: "granularity", Question: "Which granularity?"}
	fileBytes := s.Bytes / max(1, s.Files)
	if s.OneLevel {
		step.Answer = fmt.Sprintf("One level does both jobs, and at %s a file, %s.", phrase.Bytes(fileBytes), s.loser(f))
		step.Detail = "Files make I/O efficient when large and skip well when small. Row groups would let each job have its size."
		return step
	}
	step.Answer = fmt.Sprintf("%s of %s for I/O; %s of %s for skipping.", phrase.Plural(s.Files, "file"), phrase.Bytes(fileBytes),
		phrase.Plural(f.Units(), "row group"), phrase.Plural(min(f.Rows, f.UnitRows), "row"))
	step.Detail = "This reader skips no pages, so a row group is the least that it reads."
	if s.Pages {
		step.Detail = "This reader also skips pages within a row group."
	}
	if wanted := f.Selectivity * f.Rows; wanted < f.UnitRows/2 && f.Units() > 1 {
		step.Detail += fmt.Sprintf(" A query wants about %s, so smaller row groups would skip more, at a cost in footers and compression.", phrase.Plural(wanted, "row"))
	}
	return step
}

// loser names the job that suffers when the file is also the unit of skipping.
func (s Sizes) loser(f Figures) string {
	io, skipping := s.Files > 1 && s.Bytes/s.Files < goodFileBytes, f.Selectivity*f.Units() < 1
	switch {
	case io && skipping:
		return "both lose: files are small to fetch, yet hold more than a query wants"
	case io:
		return "I/O loses: files are small to fetch"
	case skipping:
		return "skipping loses: a file holds more than a query wants"
	}
	return "neither loses"
}
