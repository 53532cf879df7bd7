package client

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/bigquery"
	api "google.golang.org/api/bigquery/v2"

	"floorplan/internal/bigquery/catalog"
)

// ScratchLife is how long a scratch table lasts if nobody deletes it.
const ScratchLife = 24 * time.Hour

// RefuseProtected fails if a table has access rules that a copy of its rows would shed, or if that
// cannot be told. It asks BigQuery, because exports do not show row policies.
func (c *Client) RefuseProtected(ctx context.Context, name catalog.Name) error {
	var protection string
	err := c.call("reading the access rules of "+name.String(), func() error {
		table, err := c.rest.Tables.Get(name.Project, name.Dataset, name.Table).Context(ctx).Do()
		if err != nil {
			return err
		}
		if table.Schema == nil {
			return errEmptyReply
		}
		if slices.ContainsFunc(table.Schema.Fields, tagged) {
			protection = "policy tags or masking rules"
			return nil
		}
		policies, err := c.rest.RowAccessPolicies.List(name.Project, name.Dataset, name.Table).Context(ctx).Do()
		if err == nil && (len(policies.RowAccessPolicies) > 0 || policies.NextPageToken != "") {
			protection = "row access policies"
		}
		return err
	})
	if protection != "" {
		return fmt.Errorf("%s has %s, which a copy of its rows would shed: pass --allow-protected if you may hold such a copy", name, protection)
	}
	return err
}

func tagged(field *api.TableFieldSchema) bool {
	return field.PolicyTags != nil && len(field.PolicyTags.Names) > 0 ||
		len(field.DataPolicies) > 0 || field.DataPolicyList != nil || field.DataGovernanceTagsInfo != nil ||
		slices.ContainsFunc(field.Fields, tagged)
}

// Scratch is a dataset that this client made, and so may fill and delete.
type Scratch struct {
	client  *Client
	dataset *bigquery.Dataset
}

// CreateScratch makes a new dataset that is granted to one principal alone, and whose tables expire.
func (c *Client) CreateScratch(ctx context.Context, name, owner string) (Scratch, error) {
	s := Scratch{c, c.jobs.Dataset(name)}
	access := &bigquery.AccessEntry{Role: bigquery.OwnerRole, EntityType: bigquery.UserEmailEntity, Entity: owner}
	if strings.HasPrefix(owner, "principal:") {
		access.EntityType = bigquery.IAMMemberEntity
	}
	return s, c.call("creating the scratch dataset "+name, func() error {
		return s.dataset.Create(ctx, &bigquery.DatasetMetadata{
			Description:            "Copies made by floorplan bigquery compare. Safe to delete.",
			Labels:                 map[string]string{Label: "true"},
			DefaultTableExpiration: ScratchLife,
			Access:                 []*bigquery.AccessEntry{access},
		})
	})
}

// CreateTable makes an empty table with the columns and encryption key of another, and a design.
func (s Scratch) CreateTable(ctx context.Context, name string, like catalog.Name, d catalog.Design) (catalog.Name, error) {
	created := catalog.Name{Project: s.dataset.ProjectID, Dataset: s.dataset.DatasetID, Table: name}
	return created, s.client.call("creating "+created.String(), func() error {
		source, err := s.client.jobs.DatasetInProject(like.Project, like.Dataset).Table(like.Table).Metadata(ctx)
		if err != nil {
			return err
		}
		table := &bigquery.TableMetadata{
			Schema: source.Schema, EncryptionConfig: source.EncryptionConfig, ExpirationTime: time.Now().Add(ScratchLife),
		}
		setDesign(table, d)
		return s.dataset.Table(name).Create(ctx, table)
	})
}

func setDesign(table *bigquery.TableMetadata, d catalog.Design) {
	switch p := d.Partition; {
	case p.Width != 0:
		table.RangePartitioning = &bigquery.RangePartitioning{
			Field: p.Column, Range: &bigquery.RangePartitioningRange{Start: p.Start, End: p.End, Interval: p.Width},
		}
	case p.Exists():
		table.TimePartitioning = &bigquery.TimePartitioning{Type: bigquery.TimePartitioningType(strings.ToUpper(string(p.Grain)))}
		if p.Column != catalog.IngestionTime {
			table.TimePartitioning.Field = p.Column
		}
	}
	if len(d.Cluster) > 0 {
		table.Clustering = &bigquery.Clustering{Fields: d.Cluster}
	}
}

// Delete removes the dataset and its tables, even after an interrupt.
func (s Scratch) Delete(ctx context.Context) error {
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), cancelWait)
	defer done()
	return s.client.call("deleting the scratch dataset "+s.dataset.DatasetID, func() error { return s.dataset.DeleteWithContents(ctx) })
}
