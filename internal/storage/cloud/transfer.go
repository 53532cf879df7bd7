package cloud

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"

	"floorplan/internal/storage"
)

const (
	partBytes       = 8 << 20
	uploadsAtOnce   = 3
	downloadsAtOnce = 8
	// Each cloud's client retries a request, but not a response whose body breaks off.
	bodyAttempts = 4
)

type reader struct {
	ctx context.Context
	object
}

// ReadAt fetches a long range as several parts at once.
func (r reader) ReadAt(into []byte, offset int64) (int, error) {
	var read atomic.Int64
	var parts errgroup.Group
	parts.SetLimit(downloadsAtOnce)
	for start := 0; start < len(into); start += partBytes {
		parts.Go(func() error {
			n, err := r.fetch(into[start:min(start+partBytes, len(into))], offset+int64(start))
			read.Add(int64(n))
			return err
		})
	}
	if err := parts.Wait(); err != nil {
		return 0, r.failed("read", err)
	}
	if n := int(read.Load()); n < len(into) {
		return n, io.EOF
	}
	return len(into), nil
}

// fetch fills into, or as much of it as the object holds.
func (r reader) fetch(into []byte, offset int64) (int, error) {
	for attempt, done := 1, 0; ; attempt++ {
		body, err := r.bucket.NewRangeReader(r.ctx, r.key, offset+int64(done), int64(len(into)-done), nil)
		if err != nil {
			return 0, err
		}
		into = into[:max(min(int64(len(into)), body.Size()-offset), int64(done))]
		n, err := io.ReadFull(body, into[done:])
		_ = body.Close()
		if done += n; err == nil || attempt == bodyAttempts {
			return done, err
		}
	}
}

func (reader) Close() error { return nil }

type writer struct {
	object
	upload *blob.Writer
	cancel context.CancelFunc
	closed bool
}

func (s *Store) upload(ctx context.Context, location string, options blob.WriterOptions) (storage.Writer, error) {
	o, err := s.resolve(ctx, location)
	if err != nil {
		return nil, err
	}
	options.ContentType = "application/octet-stream"
	ctx, cancel := context.WithCancel(ctx)
	upload, err := o.bucket.NewWriter(ctx, o.key, &options)
	if err != nil {
		cancel()
		return nil, o.failed("write", err)
	}
	return &writer{object: o, upload: upload, cancel: cancel}, nil
}

func (w *writer) Write(data []byte) (int, error) {
	n, err := w.upload.Write(data)
	return n, w.failed("write", err)
}

func (w *writer) Close() error {
	if w.closed {
		return w.failed("write", errors.New("already closed"))
	}
	w.closed = true
	defer w.cancel()
	return w.failed("write", w.upload.Close())
}

// Abort cancels before closing, which is how an upload is discarded.
func (w *writer) Abort() {
	w.cancel()
	_ = w.Close()
}
