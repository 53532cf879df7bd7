package rewrite

import (
	"bytes"
	"context"
	"fmt"

	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// Memory is an Output whose files live only as long as something refers to them.
type Memory struct{}

// Create implements Output.
func (Memory) Create(_ context.Context, place table.Place) (table.Staged, storage.Writer, error) {
	f := new(memoryFile)
	open := func(context.Context) (table.Reader, error) { return memoryReader{bytes.NewReader(f.Bytes())}, nil }
	return table.Staged{Place: place, Location: fmt.Sprintf("memory/%d-%d", place.Group, place.Sequence), Open: open}, f, nil
}

type memoryFile struct{ bytes.Buffer }

func (*memoryFile) Close() error { return nil }
func (*memoryFile) Abort()       {}

type memoryReader struct{ *bytes.Reader }

func (memoryReader) Close() error { return nil }
