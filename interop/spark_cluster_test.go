package interop

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// cluster is Spark on loopback: a Connect server, and two workers whose executors are its children.
type cluster struct {
	address, dir string
	server       *os.Process
}

// smallJVM starts sooner, and leaves two cores to three virtual machines.
const smallJVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

// sparkCommand runs one of Spark's programs in a folder, bound to loopback.
func sparkCommand(t testing.TB, dir, program string, args ...string) *exec.Cmd {
	home := peer(t, "FLOORPLAN_SPARK_HOME")
	all := []string{"--driver-memory", "1g", "--driver-java-options", smallJVM}
	for _, setting := range []string{
		"spark.ui.enabled=false", "spark.master.rest.enabled=false", "spark.sql.shuffle.partitions=4", "spark.sql.catalogImplementation=in-memory",
		"spark.driver.host=127.0.0.1", "spark.driver.bindAddress=127.0.0.1", "spark.connect.grpc.binding.address=127.0.0.1",
		"spark.executorEnv.SPARK_LOCAL_IP=127.0.0.1", "spark.executor.extraJavaOptions=" + smallJVM,
		// Nothing may depend on the cluster's own zone.
		"spark.sql.session.timeZone=Asia/Kathmandu",
	} {
		all = append(all, "--conf", setting)
	}
	cmd := exec.Command(filepath.Join(home, "bin", program), append(all, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "SPARK_HOME="+home, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=127.0.0.1",
		"SPARK_SCALA_VERSION=2.13", "SPARK_LOCAL_DIRS="+dir)
	return cmd
}

func startCluster(t testing.TB) cluster {
	t.Helper()
	port := freePorts(t, "connect")["connect"]
	c := cluster{address: fmt.Sprintf("sc://127.0.0.1:%d", port), dir: t.TempDir()}
	log, err := os.Create(filepath.Join(c.dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	server := sparkCommand(t, c.dir, "spark-submit", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer",
		"--master", "local-cluster[2,1,1024]", "--conf", fmt.Sprint("spark.connect.grpc.binding.port=", port), "spark-internal")
	server.Stdout, server.Stderr, server.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	c.server = server.Process
	t.Cleanup(func() {
		c.stop()
		_ = server.Wait()
	})
	c.await(t, "Spark to start", func() bool {
		conn, err := net.Dial("tcp", strings.TrimPrefix(c.address, "sc://"))
		return err == nil && conn.Close() == nil && strings.Count(c.log(), "Registered executor") >= 2
	})
	return c
}

// stop kills the server's process group, without a word to its clients.
func (c cluster) stop() { _ = syscall.Kill(-c.server.Pid, syscall.SIGKILL) }

func (c cluster) log() string {
	said, _ := os.ReadFile(filepath.Join(c.dir, "log"))
	return string(said)
}

func (c cluster) await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			said := c.log()
			t.Fatalf("gave up waiting for %s:\n%s", what, said[max(len(said)-4000, 0):])
		}
	}
}

// killWorker kills one executor, and with it the shuffle files that it serves.
func (c cluster) killWorker(t testing.TB) {
	t.Helper()
	children := strings.Fields(string(run(t, "pgrep", "-P", strconv.Itoa(c.server.Pid), "java")))
	pid, err := strconv.Atoi(children[0])
	if err == nil {
		err = syscall.Kill(pid, syscall.SIGKILL)
	}
	if err != nil {
		t.Fatal(err)
	}
}
