// Package connect speaks SQL to a Spark Connect server.
package connect

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/apache/spark-connect-go/spark/client/channel"
	"github.com/apache/spark-connect-go/spark/sparkerrors"
	"github.com/apache/spark-connect-go/spark/sql"
	"golang.org/x/oauth2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/credentials/oauth"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

const (
	releaseWait = 30 * time.Second
	// pingEvery is as often as a gRPC server allows by default. Without pings, a silent network would hang a job for ever.
	pingEvery = 5 * time.Minute
)

// Session has its own settings, views and cache on the server. It runs one statement at a time.
type Session struct {
	spark   sql.SparkSession
	address *channel.BaseBuilder
	conn    *grpc.ClientConn
	// id is learnt from the first request that goes out, since the library keeps it to itself.
	id string
}

// Parse reads a connection string. Its error does not repeat the string, which may hold a token.
func Parse(address string) (*channel.BaseBuilder, error) {
	parsed, err := channel.NewBuilder(address)
	if err != nil {
		return nil, errors.New("a Spark Connect address reads sc://HOST:PORT, or sc://HOST:PORT/;token=TOKEN")
	}
	return parsed, nil
}

// Open prepares a session. The first statement connects.
func Open(ctx context.Context, address string) (*Session, error) {
	parsed, err := Parse(address)
	if err != nil {
		return nil, err
	}
	s := &Session{address: parsed}
	if s.spark, err = sql.NewSessionBuilder().WithChannelBuilder(dialer{parsed, s}).Build(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// dialer connects as the library does, and also honours use_ssl and shows the Session the connection.
type dialer struct {
	*channel.BaseBuilder
	session *Session
}

func (d dialer) Build(context.Context) (*grpc.ClientConn, error) {
	security := insecure.NewCredentials()
	if d.Token() != "" || strings.EqualFold(d.Headers()["use_ssl"], "true") {
		security = credentials.NewTLS(&tls.Config{})
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(security),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingEvery}),
		grpc.WithStreamInterceptor(d.session.watch),
	}
	if d.Token() != "" {
		token := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: d.Token()})
		options = append(options, grpc.WithPerRPCCredentials(oauth.TokenSource{TokenSource: token}))
	}
	var err error
	d.session.conn, err = grpc.NewClient(d.session.host(), options...)
	return d.session.conn, err
}

func (s *Session) host() string {
	return net.JoinHostPort(s.address.Host(), strconv.Itoa(s.address.Port()))
}

func (s *Session) watch(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := open(ctx, desc, conn, method, options...)
	if err != nil {
		return nil, sparkerrors.FromRPCError(err)
	}
	return watchedStream{stream, s}, nil
}

type watchedStream struct {
	grpc.ClientStream
	session *Session
}

func (w watchedStream) SendMsg(message any) error {
	if request, ok := message.(interface{ GetSessionId() string }); ok {
		w.session.id = request.GetSessionId()
	}
	return w.ClientStream.SendMsg(message)
}

// Exec runs a command.
func (s *Session) Exec(ctx context.Context, statement string) error {
	_, err := s.spark.Sql(ctx, statement)
	return s.explain(ctx, err)
}

// Query runs a query that gives at least one row, and returns its cells as text. NULL is empty.
func (s *Session) Query(ctx context.Context, query string) ([][]string, error) {
	frame, err := s.spark.Sql(ctx, query)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	rows, err := frame.Collect(ctx)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	cells := make([][]string, len(rows))
	for i, row := range rows {
		cells[i] = make([]string, row.Len())
		for j, cell := range row.Values() {
			if cell != nil {
				cells[i][j] = fmt.Sprint(cell)
			}
		}
	}
	return cells, nil
}

// explain keeps the first line of Spark's message. The rest, like the library's wrapping, repeats
// the statement, which holds values from the table.
func (s *Session) explain(ctx context.Context, err error) error {
	var failure *sparkerrors.SparkError
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case !errors.As(err, &failure):
		return err
	case failure.Code == codes.Unavailable:
		return fmt.Errorf("no connection to Spark at %s (%s)", s.host(), failure.Message)
	}
	first, _, _ := strings.Cut(strings.TrimSpace(failure.Message), "\n")
	return fmt.Errorf("the job failed on Spark at %s: %s", s.host(), first)
}

// Close cancels whatever the session still runs, and frees its cache. It works after Ctrl-C.
func (s *Session) Close(ctx context.Context) error {
	defer s.conn.Close()
	if s.id == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseWait)
	defer cancel()
	if err := s.release(metadata.NewOutgoingContext(ctx, metadata.New(s.address.Headers()))); err != nil {
		return fmt.Errorf("session %s could not be ended: cancel its jobs in the Connect tab of Spark's UI", s.id)
	}
	return nil
}

// release makes the protocol's ReleaseSession call, for which the library has messages but no method.
func (s *Session) release(ctx context.Context) error {
	asked, badRequest := protoregistry.GlobalTypes.FindMessageByName("spark.connect.ReleaseSessionRequest")
	answered, badResponse := protoregistry.GlobalTypes.FindMessageByName("spark.connect.ReleaseSessionResponse")
	if err := errors.Join(badRequest, badResponse); err != nil {
		return err
	}
	request, fields := asked.New(), asked.Descriptor().Fields()
	request.Set(fields.ByName("session_id"), protoreflect.ValueOfString(s.id))
	user := request.Mutable(fields.ByName("user_context")).Message()
	user.Set(user.Descriptor().Fields().ByName("user_id"), protoreflect.ValueOfString(s.address.User()))
	return s.conn.Invoke(ctx, "/spark.connect.SparkConnectService/ReleaseSession", request.Interface(), answered.New().Interface())
}
