package querylog

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"floorplan/internal/value"
)

// grouped matches a whole number with its thousands marked. Counts have no fractions, so 22.000
// is twenty-two thousand.
var grouped = regexp.MustCompile(`^\d{1,3}([,. '\x{a0}\x{202f}]\d{3})+$`)

func parseCount(text string) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if grouped.MatchString(text) {
		text = fold(strings.ReplaceAll(text, ".", ""))
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(f) || math.Abs(f) >= math.MaxInt64 {
		return 0, errors.New("expected a whole number, or an empty cell")
	}
	return int64(math.Round(f)), nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		return true, nil
	case "false", "f", "no", "n", "0":
		return false, nil
	}
	return false, errors.New("expected true or false")
}

var (
	dayLayouts   = []string{"2006-1-2", "2006/1/2", "2.1.2006", "2 Jan 2006", "2-Jan-2006", "Jan 2, 2006", "2/1/2006", "1/2/2006"}
	clockLayouts = []string{"", " 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", " 15:04:05Z07:00", " 15:04:05 Z0700"}
)

func parseTime(text string) (time.Time, error) {
	if at, err := value.ParseTime(text); err == nil {
		return at, nil
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && number > 0 && number < math.MaxInt64 {
		return numberedTime(number), nil
	}
	text, zone := cutZone(text)
	var found time.Time
	for _, day := range dayLayouts {
		for _, clock := range clockLayouts {
			at, err := time.ParseInLocation(day+clock, text, zone)
			if err != nil {
				continue
			}
			if !found.IsZero() && !found.Equal(at) {
				return time.Time{}, errors.New("day and month are ambiguous: export dates as YYYY-MM-DD")
			}
			found = at.UTC()
		}
	}
	if found.IsZero() {
		return found, errors.New("expected a time such as 2026-01-31 09:30:00")
	}
	return found, nil
}

// cutZone takes off a named zone, as Trino writes it.
func cutZone(text string) (string, *time.Location) {
	if space := strings.LastIndexByte(text, ' '); space > 0 {
		if zone, known := value.Zone(text[space+1:]); known {
			return text[:space], zone
		}
	}
	return text, time.UTC
}

// numberedTime tells the unit by the size: a spreadsheet's days, or seconds since 1970 and their
// thousandths, millionths and billionths.
func numberedTime(number float64) time.Time {
	const lastSerial, serialOfEpoch, lastSecond = 1e5, 25569, 1e11
	if number < lastSerial {
		number = (number - serialOfEpoch) * 24 * time.Hour.Seconds()
	}
	for number > lastSecond {
		number /= 1000
	}
	return time.UnixMilli(int64(math.Round(number * 1000))).UTC()
}
