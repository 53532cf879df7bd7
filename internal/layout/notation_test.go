package layout

import (
	"strings"
	"testing"
)

func TestNotationReadsWhatItPrints(t *testing.T) {
	for typed, printed := range map[string]string{
		"none":                                "none",
		"learned":                             "learned",
		" SORT( a,b ) ":                       "sort(a, b)",
		`zorder("odd ""name""", s.f, größe)`:  `zorder("odd ""name""", s.f, größe)`,
		`hilbert("a.b", "sort")`:              `hilbert("a.b", sort)`,
		"Partition(Day(ts)) bucket(64, k)":    "partition(day(ts)) bucket(64, k)",
		"partition(day) none":                 "partition(day)",
		"partition(range(id, 1000)) sort(id)": "partition(range(id, 1000)) sort(id)",
	} {
		spec, err := Parse(typed)
		if err != nil || spec.String() != printed {
			t.Errorf("%q gives %q, %v", typed, spec, err)
		}
		if again, err := Parse(printed); err != nil || again.String() != printed {
			t.Errorf("%q gives %q, %v", printed, again, err)
		}
	}
}

func TestNotationNamesTheMistake(t *testing.T) {
	for typed, cause := range map[string]string{
		"":                          "found nothing",
		"sorted(a)":                 `found "sorted"`,
		"sort()":                    "expected a column",
		"sort(a b)":                 `expected ")"`,
		"sort(a, a)":                "named twice",
		`sort("a)`:                  "expected a column",
		"sort(a) sort(b)":           "expected the end",
		"bucket(0, k)":              "a number above 0",
		"bucket(8, a, b)":           "one key",
		"partition(decade(ts))":     "hour, day, week",
		"zorder(a,b,c,d,e,f,g,h,i)": "at most 8",
	} {
		if _, err := Parse(typed); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v, want %q", typed, err, cause)
		}
	}
}
