package column

import (
	"fmt"
	"math"
	"math/big"
	"time"

	"floorplan/internal/value"
)

// Widens reports whether a schema may evolve from one type to the other.
func Widens(from, to value.Type) bool {
	integer := from.Kind == value.Int || from.Kind == value.Uint
	switch {
	case from.Kind == to.Kind:
		return from.Bits <= to.Bits && from.Unit >= to.Unit &&
			from.Scale <= to.Scale && from.Precision-from.Scale <= to.Precision-to.Scale
	case integer && to.Kind == value.Int:
		return from.Bits < to.Bits
	case integer:
		return to.Kind == value.Decimal || to.Kind == value.Float && to.Bits == 64
	case from.Kind == value.Date:
		return to.Kind == value.Timestamp
	default:
		return from.Kind == value.String && to.Kind == value.Binary
	}
}

// A Caster gives the last value of another type at or before v, and says whether that is v itself.
// It gives value.Null where the other type does not reach.
type Caster func(v value.Value) (cast value.Value, exact bool)

// CasterFor is nil for types that have nothing in common.
func CasterFor(from, to value.Type) Caster {
	integer := from.Kind == value.Int || from.Kind == value.Uint
	switch {
	case sameWords(from, to):
		return func(v value.Value) (value.Value, bool) { return v, true }
	case from.Kind == value.Date && to.Kind == value.Timestamp:
		return unitCaster(24*time.Hour, to.Unit)
	case from.Kind == to.Kind && from.Unit != 0:
		return unitCaster(from.Unit, to.Unit)
	case integer && to.Kind == value.Float:
		return func(v value.Value) (value.Value, bool) {
			f, accuracy := new(big.Float).SetInt(digits(from, v)).Float64()
			if accuracy == big.Above {
				f = math.Nextafter(f, math.Inf(-1))
			}
			return value.OfFloat(f), accuracy == big.Exact
		}
	case integer && to.Kind == value.Int, (integer || from.Kind == value.Decimal) && to.Kind == value.Decimal && from.Scale <= to.Scale:
		factor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(to.Scale-from.Scale)), nil)
		return func(v value.Value) (value.Value, bool) {
			n := digits(from, v)
			if cast, fits := to.OfUnscaled(n.Mul(n, factor)); fits {
				return cast, true
			}
			return value.Null, false
		}
	}
	return nil
}

// sameWords reports whether two types spell each value alike.
func sameWords(a, b value.Type) bool {
	if a.Kind == value.Decimal || b.Kind == value.Decimal {
		return a.Kind == b.Kind && a.Scale == b.Scale && a.Wide() == b.Wide() && a.DecimalBytes() == b.DecimalBytes()
	}
	return a.Kind == b.Kind && a.Unit == b.Unit || a.Wide() && b.Wide()
}

func digits(t value.Type, v value.Value) *big.Int {
	if t.Kind == value.Uint {
		return new(big.Int).SetUint64(v.Word)
	}
	return t.Unscaled(v)
}

func unitCaster(from, to time.Duration) Caster {
	return func(v value.Value) (value.Value, bool) {
		n := v.Int()
		if from < to {
			return value.OfInt(value.FloorDiv(n, int64(to/from))), n%int64(to/from) == 0
		}
		if factor := int64(from / to); n*factor/factor == n {
			return value.OfInt(n * factor), true
		}
		return value.Null, false
	}
}

// Cast changes a vector's type. Unless it must be exact, values are rounded down.
func Cast(v *value.Vector, to value.Type, exact bool) error {
	if sameWords(v.Type, to) {
		v.Type = to
		return nil
	}
	caster, cast := CasterFor(v.Type, to), value.Vector{Type: to}
	used := make([]bool, v.Entries())
	for row := range v.Len() {
		used[v.EntryOf(row)] = used[v.EntryOf(row)] || !v.IsNull(row)
	}
	for i := range used {
		var entry value.Value
		if used[i] {
			if caster == nil {
				return fmt.Errorf("it is %s here and %s elsewhere in the table", v.Type, to)
			}
			var same bool
			if entry, same = caster(v.Entry(i)); entry == value.Null || exact && !same {
				return fmt.Errorf("it is %s here, with a value that the table's %s cannot hold", v.Type, to)
			}
		}
		cast.Append(entry)
	}
	cast.Codes, cast.Nulls = v.Codes, v.Nulls
	*v = cast
	return nil
}
