package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/blob/memblob"

	"floorplan/internal/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onEach runs a test on the disk and on a bucket in memory.
func onEach(t *testing.T, test func(t *testing.T, store *Store, root string)) {
	store := Over(func(context.Context, string) (*blob.Bucket, error) { return memblob.OpenBucket(nil), nil })
	t.Run("disk", func(t *testing.T) { test(t, store, t.TempDir()) })
	t.Run("bucket", func(t *testing.T) { test(t, store, "mem://bucket/root") })
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestFilesAndFolders(t *testing.T) {
	onEach(t, func(t *testing.T, store *Store, root string) {
		ctx, at := t.Context(), func(path string) string { return storage.Join(root, path) }
		for _, path := range []string{"t/k=a%2Fb c/1", "t/2", "t/gone/3", "t2/4"} {
			must(t, store.Put(ctx, at(path), []byte(path)))
		}
		must(t, errors.Join(store.Rename(ctx, at("t/2"), at("t/new/2")), store.Copy(ctx, at("t2/4"), at("t/4"))))
		must(t, errors.Join(store.Remove(ctx, at("t/gone")), store.Remove(ctx, at("never"))))
		objects, err := store.List(ctx, at("t"))
		must(t, err)
		var got string
		for _, object := range objects {
			data, err := storage.ReadAll(ctx, store, object.Location)
			must(t, err)
			got += fmt.Sprintf("%s:%s ", object.Location[len(root):], data)
		}
		if want := "/t/4:t2/4 /t/k=a%2Fb c/1:t/k=a%2Fb c/1 /t/new/2:t/2 "; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if _, err := store.Stat(ctx, at("t")); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a folder's Stat gave %v", err)
		}
	})
}

func TestOneConditionalPutWins(t *testing.T) {
	onEach(t, func(t *testing.T, store *Store, root string) {
		var racers sync.WaitGroup
		var won, lost atomic.Int32
		for i := range 8 {
			racers.Go(func() {
				if err := store.PutIfAbsent(t.Context(), root+"/entry", []byte{byte(i)}); err == nil {
					won.Add(1)
				} else if errors.Is(err, fs.ErrExist) {
					lost.Add(1)
				}
			})
		}
		racers.Wait()
		if objects, _ := store.List(t.Context(), root); won.Load() != 1 || lost.Load() != 7 || len(objects) != 1 {
			t.Errorf("%d won and %d lost, leaving %v", won.Load(), lost.Load(), objects)
		}
	})
}

func TestALongFileInParts(t *testing.T) {
	onEach(t, func(t *testing.T, store *Store, root string) {
		data, local := noise(2*partBytes+5), t.TempDir()+"/local"
		must(t, errors.Join(store.Put(t.Context(), local, data), store.Copy(t.Context(), local, root+"/long")))
		file, err := store.Open(t.Context(), root+"/long")
		must(t, err)
		defer file.Close()
		got := make([]byte, len(data))
		if n, err := file.ReadAt(got, 3); !errors.Is(err, io.EOF) || !bytes.Equal(got[:n], data[3:]) {
			t.Errorf("read %d bytes of %d: %v", n, len(data)-3, err)
		}
	})
}

// breaking is a response that is cut off after its first bytes.
type breaking struct{ http.ResponseWriter }

func (b breaking) Write(data []byte) (int, error) {
	n, _ := b.ResponseWriter.Write(data[:100])
	return n, io.ErrClosedPipe
}

func TestABrokenDownloadIsResumed(t *testing.T) {
	data := noise(100_000)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) <= 2 {
			w = breaking{w}
		}
		http.ServeContent(w, r, "", time.Now(), bytes.NewReader(data))
	}))
	defer server.Close()
	for name, setting := range map[string]string{
		"AWS_ENDPOINT_URL_S3": server.URL, "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, setting)
	}
	got, err := storage.ReadRange(t.Context(), New(), "s3://bucket/key", 1000, 50_000)
	if err != nil || !bytes.Equal(got, data[1000:51_000]) || requests.Load() != 3 {
		t.Errorf("after %d requests: %v", requests.Load(), err)
	}
}
