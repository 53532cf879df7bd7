package iceberg

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"strings"

	ice "github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"
	_ "github.com/apache/iceberg-go/io/gocloud" // S3, GCS and Azure, with a catalog's credentials
	"github.com/apache/iceberg-go/io/gocloud/blobfs"
	icetable "github.com/apache/iceberg-go/table"
	"gocloud.dev/blob"

	"floorplan/internal/storage"
	"floorplan/internal/storage/cloud"
)

func init() {
	for _, scheme := range []string{"", "file"} {
		iceio.Unregister(scheme)
		iceio.Register(scheme, func(ctx context.Context, _ *url.URL, _ map[string]string) (iceio.IO, error) {
			return durableDisk{ctx: context.WithoutCancel(ctx)}, nil
		})
	}
}

// durableDisk syncs what it writes. iceberg-go's own does not, so after a power cut a catalog could
// point at metadata that never reached the disk.
type durableDisk struct {
	iceio.LocalFS
	ctx context.Context
}

// Open takes a percent sign in a name literally, as Iceberg's other libraries do.
func (durableDisk) Open(name string) (iceio.File, error) {
	location, err := storage.Locate(name)
	if err != nil {
		return nil, err
	}
	return os.Open(location)
}

func (d durableDisk) Create(name string) (iceio.FileWriter, error) {
	location, err := storage.Locate(name)
	if err != nil {
		return nil, err
	}
	writer, err := storage.Disk{}.Create(d.ctx, location)
	return diskFile{writer}, err
}

func (d durableDisk) WriteFile(name string, content []byte) error {
	location, err := storage.Locate(name)
	if err != nil {
		return err
	}
	return storage.Disk{}.Put(d.ctx, location, content)
}

type diskFile struct{ storage.Writer }

func (f diskFile) ReadFrom(r io.Reader) (int64, error) { return io.Copy(f.Writer, r) }

// storeProperties points iceberg-go at the S3-compatible server that the environment names, if any.
func storeProperties() ice.Properties {
	endpoint, region := cloud.S3Server()
	if endpoint == "" {
		return ice.Properties{}
	}
	return ice.Properties{iceio.S3EndpointURL: endpoint, iceio.S3ClientRegion: region, iceio.S3CompatMode: "true"}
}

// storeOf reaches a table's own bucket as its catalog says, which may be with lent credentials.
func storeOf(loaded *icetable.Table) storage.Store {
	return cloud.Over(func(ctx context.Context, address string) (*blob.Bucket, error) {
		if !strings.HasPrefix(loaded.MetadataLocation(), address+"/") {
			return cloud.OpenBucket(ctx, address)
		}
		files, err := loaded.FS(ctx)
		if err != nil {
			return nil, err
		}
		if remote, ok := files.(*blobfs.FileIO); ok {
			return remote.Bucket, nil
		}
		return nil, errors.New("iceberg-go has no bucket for " + address)
	})
}
