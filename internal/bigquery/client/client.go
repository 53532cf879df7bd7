// Package client talks to BigQuery through Google's client. No query can be run that has not
// been dry-run, shown, confirmed and capped: Run takes only what Approve returns.
package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"cloud.google.com/go/bigquery"
	api "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
)

// Settings say where jobs run and what they may cost.
type Settings struct {
	// Project is billed for the jobs, which run in Location: US, europe-west2 and so on.
	Project, Location string
	// Endpoint replaces Google's address. No credentials are looked for or sent if it is plain HTTP.
	Endpoint string
	// MaxBytes bounds what all the jobs together may be billed.
	MaxBytes int64
	// Confirm is shown each set of queries before any of it runs. An error from it stops the work.
	Confirm func(Quote) error
}

// Client is a connection to BigQuery, for one goroutine.
type Client struct {
	Settings
	jobs *bigquery.Client
	// rest reaches row access policies and data policies, which the other client cannot see.
	rest   *api.Service
	billed int64
}

// Connect uses Application Default Credentials.
func Connect(ctx context.Context, s Settings) (*Client, error) {
	var options []option.ClientOption
	if s.Endpoint != "" {
		options = append(options, option.WithEndpoint(strings.TrimSuffix(s.Endpoint, "/")+"/bigquery/v2/"))
	}
	if strings.HasPrefix(s.Endpoint, "http:") {
		options = append(options, option.WithHTTPClient(&http.Client{}))
	}
	jobs, err := bigquery.NewClient(ctx, s.Project, options...)
	if err != nil {
		return nil, fmt.Errorf("%w: run `gcloud auth application-default login`", err)
	}
	jobs.Location = s.Location
	rest, err := api.NewService(ctx, options...)
	return &Client{Settings: s, jobs: jobs, rest: rest}, err
}

// Billed is the bytes that the finished jobs were billed.
func (c *Client) Billed() int64 { return c.billed }

// ErrRefused matches an error in which BigQuery rejected one request, and would take another.
var ErrRefused = errors.New("BigQuery refused")

var errEmptyReply = errors.New("BigQuery sent an incomplete reply: try again")

// call makes a request, and words its error.
func (c *Client) call(doing string, request func() error) (err error) {
	defer func() {
		// Google's client dereferences the parts of a reply without checking that they came.
		if recover() != nil {
			err = fmt.Errorf("%s: %w", doing, errEmptyReply)
		}
	}()
	if err := request(); err != nil {
		return fmt.Errorf("%s: %w", doing, c.explain(err))
	}
	return nil
}

func (c *Client) explain(err error) error {
	var reason, message string
	if failed, ok := errors.AsType[*bigquery.Error](err); ok {
		reason, message = failed.Reason, failed.Message
	} else if failed, ok := errors.AsType[*googleapi.Error](err); ok && len(failed.Errors) > 0 {
		reason, message = failed.Errors[0].Reason, failed.Message
	} else {
		return err
	}
	cure := map[string]string{
		"accessDenied":             "ask for that permission; exports need BigQuery Job User, Resource Viewer and Metadata Viewer",
		"notFound":                 "check the name, and that the data is in " + c.Location + " (--location)",
		"bytesBilledLimitExceeded": "the query would have passed its cap, and was not billed",
		"quotaExceeded":            "wait for the quota to refill, or bill another project",
		"duplicate":                "choose another name",
	}[reason]
	if cure != "" {
		message = strings.TrimSuffix(message, ".") + ": " + cure
	}
	return fmt.Errorf("%w: %s", ErrRefused, message)
}
