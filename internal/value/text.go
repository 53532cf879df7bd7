package value

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"
	"uuid"
)

const (
	clockLayout = "15:04:05.999999999"
	stampLayout = time.DateOnly + " " + clockLayout
)

var errRange = errors.New("out of range")

// MarshalText stores a value exactly, whatever its type: Word, a colon and Bytes, in hexadecimal.
func (v Value) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%x:%x", v.Word, v.Bytes), nil }

// UnmarshalText undoes MarshalText.
func (v *Value) UnmarshalText(text []byte) error {
	first, second, _ := strings.Cut(string(text), ":")
	word, badWord := strconv.ParseUint(first, 16, 64)
	raw, badBytes := hex.DecodeString(second)
	*v = Value{Word: word, Bytes: string(raw)}
	return errors.Join(badWord, badBytes)
}

// Format writes a value that is not NULL as SQL would show it, unquoted. Binary is hexadecimal.
func (t Type) Format(v Value) string {
	switch t.Kind {
	case Bool:
		return strconv.FormatBool(v.Word != 0)
	case Int:
		return strconv.FormatInt(v.Int(), 10)
	case Uint:
		return strconv.FormatUint(v.Word, 10)
	case Float:
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	case Decimal:
		return new(big.Rat).SetFrac(t.Unscaled(v), t.ScaleFactor()).FloatString(t.Scale)
	case Date:
		return t.Time(v).Format(time.DateOnly)
	case Time:
		return t.Time(v).Format(clockLayout)
	case Timestamp:
		return t.Time(v).Format(stampLayout)
	case String:
		return v.Bytes
	case UUID:
		if len(v.Bytes) == len(uuid.UUID{}) {
			return uuid.UUID([]byte(v.Bytes)).String()
		}
	}
	return hex.EncodeToString([]byte(v.Bytes))
}

// Parse undoes Format. A time finer than the type is rounded down.
func (t Type) Parse(text string) (Value, error) {
	v, err := t.parse(text)
	if err != nil {
		return Value{}, fmt.Errorf("%q is not a %s: %w", text, t, err)
	}
	return v, nil
}

func (t Type) parse(text string) (Value, error) {
	switch t.Kind {
	case Bool:
		b, err := strconv.ParseBool(text)
		return OfBool(b), err
	case Int:
		n, err := strconv.ParseInt(text, 10, 64)
		return OfInt(n), err
	case Uint:
		n, err := strconv.ParseUint(text, 10, 64)
		return OfUint(n), err
	case Float:
		f, err := strconv.ParseFloat(text, max(t.Bits, 32))
		return OfFloat(f), err
	case Decimal:
		return t.parseDecimal(text)
	case Time:
		return t.parseInstant("1970-01-01 " + text)
	case Date, Timestamp:
		return t.parseInstant(text)
	case String:
		return OfString(text), nil
	case UUID:
		id, err := uuid.Parse(text)
		return OfString(string(id[:])), err
	default:
		raw, err := hex.DecodeString(text)
		return OfString(string(raw)), err
	}
}

// ScaleFactor is what turns a decimal into its digits.
func (t Type) ScaleFactor() *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Scale)), nil)
}

func (t Type) parseDecimal(text string) (Value, error) {
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		return Value{}, strconv.ErrSyntax
	}
	number.Mul(number, new(big.Rat).SetInt(t.ScaleFactor()))
	if v, fits := t.OfUnscaled(number.Num()); fits && number.IsInt() {
		return v, nil
	}
	return Value{}, errRange
}

func (t Type) parseInstant(text string) (Value, error) {
	at, err := ParseTime(text)
	if err != nil {
		return Value{}, err
	}
	if v, fits := t.OfTime(at); fits {
		return v, nil
	}
	return Value{}, errRange
}

var timeLayouts = []string{
	"2006-1-2", "2006-1-2 15:04:05", "2006-1-2 15:04:05Z07:00", "2006-1-2 15:04:05Z07", "2006-1-2 15:04:05Z0700",
	"2006-1-2 15:04:05 Z07:00", "2006-1-2 15:04:05 Z0700", "2006-1-2 15:04", "2006-1-2 15:04Z07:00",
}

// ParseTime reads an ISO 8601 date or time as SQL engines write it. Without a zone it is UTC.
func ParseTime(text string) (time.Time, error) {
	text = strings.Replace(strings.TrimSuffix(strings.TrimSpace(text), " UTC"), "T", " ", 1)
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at.UTC(), nil
		}
	}
	return time.Time{}, errors.New("expected YYYY-MM-DD, with an optional time and zone")
}
