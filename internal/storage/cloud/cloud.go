// Package cloud is a storage.Store for S3, Google Cloud Storage and Azure, and the local disk beside them.
package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/azureblob" // azblob://
	_ "gocloud.dev/blob/gcsblob"   // gs://
	_ "gocloud.dev/blob/s3blob"    // s3://
	"gocloud.dev/gcerrors"

	"floorplan/internal/storage"
)

// Store opens each bucket when it is first named, with that cloud's usual credentials.
type Store struct {
	open func(ctx context.Context, url string) (*blob.Bucket, error)
	// lifetime, when not zero, is how long a bucket is used before it is opened again.
	lifetime time.Duration

	mu      sync.Mutex
	buckets map[string]*blob.Bucket
	since   time.Time
}

// New makes a Store.
func New() *Store { return &Store{open: OpenBucket, buckets: map[string]*blob.Bucket{}} }

// Over makes a Store that opens buckets another way, and again each minute, since credentials
// that a catalog lends expire.
func Over(open func(ctx context.Context, url string) (*blob.Bucket, error)) *Store {
	return &Store{open: open, lifetime: time.Minute, buckets: map[string]*blob.Bucket{}}
}

// OpenBucket opens scheme://bucket with that cloud's usual credentials.
func OpenBucket(ctx context.Context, address string) (*blob.Bucket, error) {
	scheme, name, _ := strings.Cut(address, "://")
	switch scheme {
	case "s3", "s3a":
		return blob.OpenBucket(ctx, "s3://"+name+"?"+s3Options().Encode())
	case "gs", "azblob":
		return blob.OpenBucket(ctx, address)
	}
	return nil, fmt.Errorf("%s:// is not a store that floorplan knows: use s3://, gs:// or azblob://", scheme)
}

// S3Server is the S3-compatible server that the environment names, if any, and its region.
func S3Server() (endpoint, region string) {
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")),
		cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1")
}

// s3Options suits an S3-compatible server, which has no host name for each bucket and no regions.
func s3Options() url.Values {
	endpoint, region := S3Server()
	if endpoint == "" {
		return nil
	}
	return url.Values{
		"use_path_style":               {"true"},
		"region":                       {region},
		"request_checksum_calculation": {"when_required"},
		"response_checksum_validation": {"when_required"},
	}
}

// object is a key in an open bucket.
type object struct {
	bucket       *blob.Bucket
	address, key string
}

func (s *Store) resolve(ctx context.Context, location string) (object, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	name, key, _ := strings.Cut(rest, "/")
	address := scheme + "://" + name
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lifetime > 0 && time.Since(s.since) > s.lifetime {
		clear(s.buckets)
		s.since = time.Now()
	}
	if s.buckets[address] == nil {
		// The bucket's credentials outlive this call.
		bucket, err := s.open(context.WithoutCancel(ctx), address)
		if err != nil {
			return object{}, err
		}
		s.buckets[address] = bucket
	}
	return object{s.buckets[address], address, key}, nil
}

// failed names the operation and the object, and translates the errors that callers match.
func (o object) failed(op string, err error) error {
	switch gcerrors.Code(err) {
	case gcerrors.OK:
		return nil
	case gcerrors.NotFound:
		err = fs.ErrNotExist
	case gcerrors.FailedPrecondition:
		err = fs.ErrExist
	case gcerrors.PermissionDenied:
		err = fmt.Errorf("%w: check the credentials and the bucket's policy", fs.ErrPermission)
	default:
	}
	return &fs.PathError{Op: op, Path: storage.Join(o.address, o.key), Err: err}
}

// List implements storage.Store.
func (s *Store) List(ctx context.Context, folder string) ([]storage.Object, error) {
	if !storage.Remote(folder) {
		return storage.Disk{}.List(ctx, folder)
	}
	o, err := s.resolve(ctx, folder+"/")
	if err != nil {
		return nil, err
	}
	var objects []storage.Object
	for listing := o.bucket.List(&blob.ListOptions{Prefix: o.key}); ; {
		next, err := listing.Next(ctx)
		if errors.Is(err, io.EOF) {
			storage.SortObjects(objects)
			return objects, nil
		}
		if err != nil {
			return nil, o.failed("list", err)
		}
		if !strings.HasSuffix(next.Key, "/") { // some tools mark a folder with an empty object
			objects = append(objects, storage.Object{Location: storage.Join(o.address, next.Key), Size: next.Size, Modified: next.ModTime})
		}
	}
}

// Stat implements storage.Store.
func (s *Store) Stat(ctx context.Context, location string) (storage.Object, error) {
	if !storage.Remote(location) {
		return storage.Disk{}.Stat(ctx, location)
	}
	o, err := s.resolve(ctx, location)
	if err != nil {
		return storage.Object{}, err
	}
	if o.key == "" {
		return storage.Object{}, o.failed("stat", fs.ErrNotExist)
	}
	attributes, err := o.bucket.Attributes(ctx, o.key)
	if err != nil {
		return storage.Object{}, o.failed("stat", err)
	}
	return storage.Object{Location: location, Size: attributes.Size, Modified: attributes.ModTime}, nil
}

// Open implements storage.Store. It makes no request, so a missing object fails when it is read.
func (s *Store) Open(ctx context.Context, location string) (storage.Reader, error) {
	if !storage.Remote(location) {
		return storage.Disk{}.Open(ctx, location)
	}
	o, err := s.resolve(ctx, location)
	return reader{ctx, o}, err
}

// Create implements storage.Store. It uploads in parts as they are written.
func (s *Store) Create(ctx context.Context, location string) (storage.Writer, error) {
	if !storage.Remote(location) {
		return storage.Disk{}.Create(ctx, location)
	}
	return s.upload(ctx, location, blob.WriterOptions{BufferSize: partBytes, MaxConcurrency: uploadsAtOnce})
}

// Put implements storage.Store.
func (s *Store) Put(ctx context.Context, location string, data []byte) error {
	if !storage.Remote(location) {
		return storage.Disk{}.Put(ctx, location, data)
	}
	return s.put(ctx, location, data, blob.WriterOptions{})
}

// PutIfAbsent implements storage.Store.
func (s *Store) PutIfAbsent(ctx context.Context, location string, data []byte) error {
	if !storage.Remote(location) {
		return storage.Disk{}.PutIfAbsent(ctx, location, data)
	}
	return s.put(ctx, location, data, blob.WriterOptions{IfNotExist: true})
}

func (s *Store) put(ctx context.Context, location string, data []byte, options blob.WriterOptions) error {
	// One request, because some stores ignore the condition on an upload in parts.
	options.BufferSize = max(len(data)+1, partBytes)
	w, err := s.upload(ctx, location, options)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Close()
}

// maxServerCopyBytes is the most that S3 copies in one request.
const maxServerCopyBytes = 5 << 30

// Copy implements storage.Store.
func (s *Store) Copy(ctx context.Context, from, to string) error {
	if !storage.Remote(from) && !storage.Remote(to) {
		return storage.Disk{}.Copy(ctx, from, to)
	}
	source, err := s.Stat(ctx, from)
	if err != nil {
		return err
	}
	// The S3 driver spells a space in the source as "+", which not every server reads back.
	if storage.Remote(from) && source.Size <= maxServerCopyBytes && !strings.Contains(from, " ") {
		o, err := s.resolve(ctx, from)
		if err != nil {
			return err
		}
		if key, same := storage.Below(o.address, to); same {
			return o.failed("copy", o.bucket.Copy(ctx, key, o.key, nil))
		}
	}
	return s.stream(ctx, source, to)
}

func (s *Store) stream(ctx context.Context, source storage.Object, to string) error {
	r, err := s.Open(ctx, source.Location)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	w, err := s.Create(ctx, to)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := io.CopyBuffer(w, io.NewSectionReader(r, 0, source.Size), make([]byte, min(source.Size+1, partBytes))); err != nil {
		return err
	}
	return w.Close()
}

// Rename implements storage.Store.
func (s *Store) Rename(ctx context.Context, from, to string) error {
	if !storage.Remote(from) && !storage.Remote(to) {
		return storage.Disk{}.Rename(ctx, from, to)
	}
	if err := s.Copy(ctx, from, to); err != nil {
		return err
	}
	return s.Remove(ctx, from)
}

// Remove implements storage.Store.
func (s *Store) Remove(ctx context.Context, location string) error {
	if !storage.Remote(location) {
		return storage.Disk{}.Remove(ctx, location)
	}
	below, err := s.List(ctx, location)
	if err != nil {
		return err
	}
	for _, each := range append(below, storage.Object{Location: location}) {
		o, err := s.resolve(ctx, each.Location)
		if err == nil {
			err = o.failed("remove", o.bucket.Delete(ctx, o.key))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
