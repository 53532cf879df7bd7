package rewrite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/column"
	"floorplan/internal/storage"
)

// A spill is a temporary file of encoded chunks, in the order in which they were finished.
type spill struct {
	dir  string
	file *os.File
	size atomic.Int64
	// codecs are by leaf.
	codecs []format.CompressionCodec
}

// chooseCodecs compresses only the leaves that would otherwise take several times their size in the table.
func (s *spill) chooseCodecs(leaves int, pieces []*piece) {
	const toleratedRatio = 4
	s.codecs = make([]format.CompressionCodec, leaves)
	for leaf := range s.codecs {
		var excess int64
		for _, pc := range pieces {
			size := pc.size(leaf)
			excess += size.raw - toleratedRatio*size.stored - size.slots*8
		}
		if excess > 0 {
			s.codecs[leaf] = format.Zstd
		}
	}
}

func (s *spill) open() (err error) {
	if s.file != nil {
		return nil
	}
	if s.file, err = os.CreateTemp(s.dir, ".floorplan-spill-*"); err != nil {
		return fmt.Errorf("make a spill file: %w", err)
	}
	// Where an open file can lose its name, not even a crash leaves it behind. Elsewhere close removes it.
	_ = os.Remove(s.file.Name())
	return nil
}

// flush has the disk keep up with a large spill. Left to pile up, it would stall the first sync of a new file.
func (s *spill) flush(from, to int64) {
	const largeBytes, stepBytes = 256 << 20, 16 << 20
	if to > largeBytes && from/stepBytes < to/stepBytes {
		storage.StartWriteback(s.file, 0, to-stepBytes)
	}
}

func (s *spill) close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if removal := os.Remove(s.file.Name()); !errors.Is(removal, fs.ErrNotExist) {
		return errors.Join(err, removal)
	}
	return err
}

// parcels spills some rows, and appends to a list the pieces that will hold them.
func (s *spill) parcels(b *batch, rows []uint32, pieces *[]*piece) ([]*parcel, error) {
	var parcels []*parcel
	for some := range slices.Chunk(rows, b.spilledRows) {
		pc := &piece{rows: len(some), spilled: make([]column.Stored, len(s.codecs))}
		*pieces = append(*pieces, pc)
		parcels = append(parcels, &parcel{rows: some, leaves: len(s.codecs), put: func(w *worker, leaf int, c column.Column) error {
			chunk := w.encoder.Encode(c, column.Options{Codec: s.codecs[leaf], Hasty: true})
			m := &chunk.Meta
			offset := s.size.Add(m.StoredBytes) - m.StoredBytes
			pc.spilled[leaf] = column.Stored{File: s.file, Codec: m.Codec, Offset: offset, Bytes: m.StoredBytes, RawBytes: m.RawBytes, Slots: m.Slots, Rows: pc.rows}
			if _, err := s.file.WriteAt(chunk.Pages, offset); err != nil {
				return fmt.Errorf("spill rows that do not fit in memory: %w: free some disk space, or raise --memory", err)
			}
			s.flush(offset, offset+m.StoredBytes)
			return nil
		}})
	}
	return parcels, s.open()
}
