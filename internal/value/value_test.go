package value

import (
	"cmp"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"floorplan/internal/seeded"
)

func TestValuesOrderAsSQLDoes(t *testing.T) {
	ascending := map[Type][]string{
		{Kind: Bool}:                              {"false", "true"},
		{Kind: Int, Bits: 64}:                     {"-9223372036854775808", "-1", "0", "9223372036854775807"},
		{Kind: Uint, Bits: 64}:                    {"0", "9223372036854775808", "18446744073709551615"},
		{Kind: Float, Bits: 64}:                   {"-Inf", "-1.5", "0", "1", "1.0000000009313226", "+Inf", "NaN"},
		{Kind: Decimal, Precision: 9, Scale: 2}:   {"-100.00", "-1.00", "0.00", "100.00"},
		{Kind: Decimal, Precision: 38, Scale: 1}:  {"-99999999999999999999999.9", "-0.1", "0.0", "25.6", "99999999999999999999999.9"},
		{Kind: Date}:                              {"0001-01-01", "1969-12-31", "1970-01-01", "9999-12-31"},
		{Kind: Time, Unit: time.Millisecond}:      {"00:00:00", "12:00:00.5"},
		{Kind: Timestamp, Unit: time.Microsecond}: {"1969-12-31 23:59:59.999999", "1970-01-01 00:00:00", "2026-03-01 12:00:00.080758"},
		{Kind: String}:                            {"", "Z", "a", "a\x00", "é", "\xff\xff"},
		{Kind: Binary}:                            {"00", "7f", "80"},
		{Kind: UUID}:                              {"7fffffff-0000-0000-0000-000000000000", "80000000-0000-0000-0000-000000000000"},
	}
	for kind, texts := range ascending {
		var previous Value
		for i, text := range texts {
			v, err := kind.Parse(text)
			if err != nil || kind.Format(v) != text {
				t.Errorf("%s %q reads back as %q, %v", kind, text, kind.Format(v), err)
			}
			if i > 0 && (!previous.Less(v) || v.Less(previous.Next())) || !v.Next().Less(Null) {
				t.Errorf("%s %q is out of order", kind, text)
			}
			var restored Value
			if saved, _ := v.MarshalText(); restored.UnmarshalText(saved) != nil || restored != v {
				t.Errorf("%s %q is not saved exactly", kind, text)
			}
			previous = v
		}
	}
}

func TestFloatsKeepTheirOrder(t *testing.T) {
	if OfFloat(math.Copysign(0, -1)) != OfFloat(0) || OfFloat(-math.NaN()) != NaN {
		t.Error("the zeros, or the NaNs, differ")
	}
	seeded.Check(t, func(t *rapid.T) {
		a, b := rapid.Float64().Draw(t, "a"), rapid.Float64().Draw(t, "b")
		if Compare(OfFloat(a), OfFloat(b)) != cmp.Compare(a, b) || OfFloat(a).Float() != a {
			t.Fatal("order or value lost")
		}
	})
}

func TestParseRefusesWhatTheTypeCannotHold(t *testing.T) {
	for kind, text := range map[Type]string{
		{Kind: Decimal, Precision: 9, Scale: 2}:  "1.005",
		{Kind: Timestamp, Unit: time.Nanosecond}: "9999-01-01",
		{Kind: Date}:                             "01/02/2024",
	} {
		if _, err := kind.Parse(text); err == nil {
			t.Errorf("%s accepted %q", kind, text)
		}
	}
}
