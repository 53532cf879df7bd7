package value

import "bytes"

// Vector is a run of one column's values. Its entries are in Words or, for a wide type, in Data.
// With Codes the entries are a dictionary, in any order and perhaps with repeats; without, one is a row.
type Vector struct {
	Type  Type
	Words []uint64
	// Entry i is Data[Offsets[i]:Offsets[i+1]].
	Data    []byte
	Offsets []int
	Codes   []uint32
	// Nulls is by row, and nil when there are none. A NULL row still has an entry, of any value.
	Nulls []bool
}

// VectorOf makes a vector with an entry for each row.
func VectorOf(t Type, values ...Value) Vector {
	v := Vector{Type: t}
	for _, each := range values {
		v.Append(each)
	}
	return v
}

// Entries is the number of stored values.
func (v *Vector) Entries() int {
	if v.Type.Wide() {
		return max(len(v.Offsets)-1, 0)
	}
	return len(v.Words)
}

// Len is the number of rows.
func (v *Vector) Len() int {
	if v.Codes != nil {
		return len(v.Codes)
	}
	return v.Entries()
}

// EntryBytes is an entry of a wide vector, not copied.
func (v *Vector) EntryBytes(i int) []byte { return v.Data[v.Offsets[i]:v.Offsets[i+1]] }

// Entry is a stored value.
func (v *Vector) Entry(i int) Value {
	if v.Type.Wide() {
		return Value{Bytes: string(v.EntryBytes(i))}
	}
	return Value{Word: v.Words[i]}
}

// EntryOf is the entry that a row holds.
func (v *Vector) EntryOf(row int) int {
	if v.Codes != nil {
		return int(v.Codes[row])
	}
	return row
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return v.Nulls != nil && v.Nulls[row] }

// At is a row's value, or Null.
func (v *Vector) At(row int) Value {
	if v.IsNull(row) {
		return Null
	}
	return v.Entry(v.EntryOf(row))
}

// Append adds a row, which may be Null.
func (v *Vector) Append(x Value) {
	null := x == Null
	if null && v.Nulls == nil {
		v.Nulls = make([]bool, v.Len())
	}
	if v.Nulls != nil {
		v.Nulls = append(v.Nulls, null)
	}
	if null {
		x = Value{}
	}
	if v.Codes != nil {
		v.Codes = append(v.Codes, uint32(v.Entries()))
	}
	if !v.Type.Wide() {
		v.Words = append(v.Words, x.Word)
		return
	}
	if v.Offsets == nil {
		v.Offsets = []int{0}
	}
	v.Data = append(v.Data, x.Bytes...)
	v.Offsets = append(v.Offsets, len(v.Data))
}

// AppendEntry adds another vector's entry as a row. The vector must have no Codes and no Nulls.
func (v *Vector) AppendEntry(from *Vector, entry int) {
	if !v.Type.Wide() {
		v.Words = append(v.Words, from.Words[entry])
		return
	}
	if v.Offsets == nil {
		v.Offsets = []int{0}
	}
	v.Data = append(v.Data, from.EntryBytes(entry)...)
	v.Offsets = append(v.Offsets, len(v.Data))
}

// SameRows reports whether two rows are equal. Two NULLs are.
func (v *Vector) SameRows(a, b int) bool {
	switch {
	case v.IsNull(a) || v.IsNull(b):
		return v.IsNull(a) == v.IsNull(b)
	case v.Type.Wide():
		return bytes.Equal(v.EntryBytes(v.EntryOf(a)), v.EntryBytes(v.EntryOf(b)))
	}
	return v.Words[v.EntryOf(a)] == v.Words[v.EntryOf(b)]
}
