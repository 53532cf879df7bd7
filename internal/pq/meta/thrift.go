package meta

import (
	"bytes"
	"io"
	"reflect"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Structure is anything that a Parquet file holds as Thrift.
type Structure interface {
	Footer | PageHeader | ColumnIndex | format.OffsetIndex | format.BloomFilterHeader | format.LogicalType
}

var protocol = new(thrift.CompactProtocol)

// Decode reads a structure from the start of data, which it goes on referring to, and gives its length.
func Decode[T Structure](data []byte, into *T) (int, error) {
	r := &reader{protocol.NewReaderFromBytes(data).(discardingReader), data}
	err := thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

// DecodeSchema reads a footer only as far as its schema, which writers put first, after the version.
func DecodeSchema(data []byte) ([]Element, error) {
	r := &reader{protocol.NewReaderFromBytes(data).(discardingReader), data}
	next := func(t thrift.Type) bool {
		field, err := r.ReadField()
		return err == nil && field == thrift.Field{ID: 1, Type: t, Delta: true}
	}
	var footer Footer
	if decoder := thrift.NewDecoder(r); next(thrift.I32) && decoder.Decode(&footer.Version) == nil && next(thrift.LIST) {
		err := decoder.Decode(&footer.Schema)
		return footer.Schema, err
	}
	_, err := Decode(data, &footer)
	return footer.Schema, err
}

// Append encodes a structure after dst.
func Append[T Structure](dst []byte, structure *T) []byte {
	buffer := bytes.NewBuffer(dst)
	// The only errors are the writer's, and a buffer has none.
	_ = thrift.NewEncoder(protocol.NewWriter(buffer)).Encode(structure)
	return buffer.Bytes()
}

type discardingReader interface {
	thrift.Reader
	Discard(n int) (int, error)
}

// reader refuses a list that is longer than its input, for which the decoder would allocate.
type reader struct {
	discardingReader
	data []byte
}

func (r *reader) ReadList() (thrift.List, error) {
	list, err := r.discardingReader.ReadList()
	if err == nil && int(list.Size) > len(r.data)-r.BytesRead() {
		err = io.ErrUnexpectedEOF
	}
	return list, err
}

// Logical is a logical type, still encoded, so that an unknown one is written back as it was read.
type Logical struct{ encoded string }

// LogicalOf encodes a logical type.
func LogicalOf(t format.LogicalTypeValue) Logical {
	return Logical{string(Append(nil, &format.LogicalType{Value: t}))}
}

// Value is nil when the type is absent or unknown.
func (l Logical) Value() format.LogicalTypeValue {
	var t format.LogicalType
	if _, err := Decode([]byte(l.encoded), &t); err != nil {
		return nil
	}
	return t.Value
}

// Type implements thrift.Value.
func (Logical) Type() thrift.Type { return thrift.STRUCT }

// NullFunc implements thrift.Value.
func (Logical) NullFunc() thrift.NullFunc { return reflect.Value.IsZero }

// EncodeFunc implements thrift.Value.
func (Logical) EncodeFunc(thrift.EncodeFuncCache) thrift.EncodeFunc {
	return func(w thrift.Writer, v reflect.Value, _ thrift.Flags) error {
		_, err := io.WriteString(w.Writer(), v.Interface().(Logical).encoded)
		return err
	}
}

// DecodeFunc implements thrift.Value.
func (Logical) DecodeFunc(cache thrift.DecodeFuncCache) thrift.DecodeFunc {
	skip := thrift.DecodeFuncFor[struct{}](cache)
	return func(r thrift.Reader, v reflect.Value, flags thrift.Flags) error {
		start := r.BytesRead()
		err := skip(r, reflect.ValueOf(struct{}{}), flags)
		v.Set(reflect.ValueOf(Logical{string(r.(*reader).data[start:r.BytesRead()])}))
		return err
	}
}
