package delta

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"uuid"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"floorplan/internal/storage"
)

// deletionVector says where the positions of a file's deleted rows are kept.
type deletionVector struct {
	StorageType    string `json:"storageType"`
	PathOrInlineDv string `json:"pathOrInlineDv"`
	Offset         *int64 `json:"offset,omitempty"`
	SizeInBytes    int64  `json:"sizeInBytes"`
	Cardinality    int64  `json:"cardinality"`
}

const (
	storedInline   = "i"
	storedByUUID   = "u"
	storedByPath   = "p"
	uuidZ85Length  = 20
	portableBitmap = 1681511377
)

var errDamagedVector = errors.New("its deletion vector is damaged")

// id is the protocol's unique id, and empty for no vector.
func (v *deletionVector) id() string {
	switch {
	case v == nil:
		return ""
	case v.Offset == nil:
		return v.StorageType + v.PathOrInlineDv
	}
	return fmt.Sprintf("%s%s@%d", v.StorageType, v.PathOrInlineDv, *v.Offset)
}

func (t *Table) deletedRows(ctx context.Context, v *deletionVector) (*roaring64.Bitmap, error) {
	data, err := t.vectorBytes(ctx, v)
	if err != nil {
		return nil, err
	}
	// The count of 32-bit bitmaps sizes an allocation, and each takes some bytes.
	if len(data) < 12 || binary.LittleEndian.Uint32(data) != portableBitmap || binary.LittleEndian.Uint64(data[4:]) > uint64(len(data)) {
		return nil, errDamagedVector
	}
	rows := roaring64.New()
	if _, err := rows.ReadFrom(bytes.NewReader(data[4:])); err != nil || rows.GetCardinality() != uint64(v.Cardinality) {
		return nil, errDamagedVector
	}
	return rows, nil
}

func (t *Table) vectorBytes(ctx context.Context, v *deletionVector) ([]byte, error) {
	if v.StorageType == storedInline {
		return decodeZ85(v.PathOrInlineDv)
	}
	location, err := t.vectorLocation(v)
	if err != nil {
		return nil, err
	}
	object, err := t.store.Stat(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("reading its deletion vector: %w", err)
	}
	offset := int64(1) // after the file's version
	if v.Offset != nil {
		offset = *v.Offset
	}
	if offset < 0 || v.SizeInBytes < 0 || v.SizeInBytes > object.Size-offset-8 {
		return nil, errDamagedVector
	}
	framed, err := storage.ReadRange(ctx, t.store, location, offset, 4+v.SizeInBytes+4) // length, bitmap, checksum
	if err != nil {
		return nil, err
	}
	data, checksum := framed[4:4+v.SizeInBytes], framed[4+v.SizeInBytes:]
	if crc32.ChecksumIEEE(data) != binary.BigEndian.Uint32(checksum) {
		return nil, errDamagedVector
	}
	return data, nil
}

func (t *Table) vectorLocation(v *deletionVector) (string, error) {
	if v.StorageType == storedByPath {
		return locate(t.root, v.PathOrInlineDv)
	}
	split := len(v.PathOrInlineDv) - uuidZ85Length
	if v.StorageType != storedByUUID || split < 0 {
		return "", errDamagedVector
	}
	id, err := decodeZ85(v.PathOrInlineDv[split:])
	if err != nil {
		return "", err
	}
	return storage.Join(t.root, v.PathOrInlineDv[:split], "deletion_vector_"+uuid.UUID(id).String()+".bin"), nil
}

const z85Digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

// decodeZ85 reads ZeroMQ's base 85, whose digits differ from those of encoding/ascii85.
func decodeZ85(text string) ([]byte, error) {
	if len(text)%5 != 0 {
		return nil, errDamagedVector
	}
	var data []byte
	var word uint32
	for i := range len(text) {
		digit := strings.IndexByte(z85Digits, text[i])
		if digit < 0 {
			return nil, errDamagedVector
		}
		if word = word*85 + uint32(digit); i%5 == 4 {
			data, word = binary.BigEndian.AppendUint32(data, word), 0
		}
	}
	return data, nil
}
