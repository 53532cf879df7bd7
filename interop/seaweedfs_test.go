package interop

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// seaweedKey is the name and the secret of the server's only user.
const seaweedKey = "test"

// seaweed is a SeaweedFS server on loopback.
type seaweed struct {
	// bucket is the s3:// URL of an empty bucket.
	bucket string
	// endpoint and catalog are the URLs of its S3 gateway and of its Iceberg REST catalog.
	endpoint, catalog string
}

// startSeaweed runs a server until the test ends, and points the AWS variables of the test, and so
// of every program that it runs, at that server.
func startSeaweed(t testing.TB) seaweed {
	t.Helper()
	dir := t.TempDir()
	args := []string{
		"server", "-s3", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=1024", "-volume.max=64", "-volume.minFreeSpace=100MiB",
		"-master.raftHashicorp", "-master.electionTimeout=1s",
	}
	ports := freePorts(t, "master.port", "master.port.grpc", "volume.port", "volume.port.grpc",
		"filer.port", "filer.port.grpc", "s3.port", "s3.port.grpc", "s3.port.iceberg")
	for flag, port := range ports {
		args = append(args, fmt.Sprintf("-%s=%d", flag, port))
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	server := exec.CommandContext(t.Context(), peer(t, "FLOORPLAN_WEED"), args...)
	server.Env = []string{"HOME=" + dir, "AWS_ACCESS_KEY_ID=" + seaweedKey, "AWS_SECRET_ACCESS_KEY=" + seaweedKey}
	server.Dir, server.Stdout, server.Stderr = dir, log, log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })

	s := seaweed{
		bucket:   "s3://lake",
		endpoint: fmt.Sprintf("http://127.0.0.1:%d", ports["s3.port"]),
		catalog:  fmt.Sprintf("http://127.0.0.1:%d", ports["s3.port.iceberg"]),
	}
	for deadline := time.Now().Add(time.Minute); !s.ready(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			said, _ := os.ReadFile(log.Name())
			t.Fatalf("SeaweedFS did not start:\n%s", said)
		}
	}
	for name, setting := range map[string]string{
		"AWS_ENDPOINT_URL": s.endpoint, "AWS_REGION": "us-east-1", "AWS_ALLOW_HTTP": "true",
		"AWS_ACCESS_KEY_ID": seaweedKey, "AWS_SECRET_ACCESS_KEY": seaweedKey, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, setting)
	}
	return s
}

// ready makes the bucket, and reports whether an object could be stored in it.
func (s seaweed) ready() bool {
	s.send(http.MethodPut, "/lake", "")
	return s.send(http.MethodPut, "/lake/probe", "probe") && s.send(http.MethodDelete, "/lake/probe", "")
}

// send makes a signed request, with headers given as name and value, and reports whether it succeeded.
func (s seaweed) send(method, path, body string, headers ...string) bool {
	request, err := http.NewRequest(method, s.endpoint+path, strings.NewReader(body))
	if err != nil {
		return false
	}
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	for pair := range slices.Chunk(append(headers, "X-Amz-Content-Sha256", digest), 2) {
		request.Header.Set(pair[0], pair[1])
	}
	user := aws.Credentials{AccessKeyID: seaweedKey, SecretAccessKey: seaweedKey}
	if v4.NewSigner().SignHTTP(request.Context(), user, request, digest, "s3", "us-east-1", time.Now()) != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode < http.StatusMultipleChoices
}

// freePorts finds a different loopback port for each name.
func freePorts(t testing.TB, names ...string) map[string]int {
	t.Helper()
	ports := map[string]int{}
	for _, name := range names {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports[name] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports
}
