package ddl

import (
	"fmt"
	"strings"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/layout"
)

// Setting is a design as a deployment tool spells it.
type Setting struct {
	Tool string `json:"tool"`
	Text string `json:"text"`
	// Warning says how the tool would drop the table when given the setting.
	Warning string `json:"warning,omitempty"`
}

// Settings spells a design for dbt, Dataform and Terraform.
func Settings(t *catalog.Table, d catalog.Design) []Setting {
	const rebuilds = " Rows that its sources no longer hold are lost, with the table's grants and row policies. Change the table first, then the setting."
	settings := []Setting{
		{"dbt", dbt(t, d), "dbt drops a table whose layout differs, on a full refresh or whenever it rebuilds a table model." + rebuilds},
		{"Dataform", dataform(t, d), "Dataform replaces the table on a full refresh, and BigQuery refuses that until the old layout is dropped." + rebuilds},
		{"Terraform", terraform(d), ""},
	}
	if d.Partition != t.Today.Partition {
		settings[2].Warning = "Terraform plans to destroy and recreate a table whose partitioning changes, which deletes every row. " +
			"Keep deletion_protection on, migrate first, and apply only a plan that replaces nothing."
	}
	return settings
}

func dbt(t *catalog.Table, d catalog.Design) string {
	var arguments []string
	if p := d.Partition; p.Exists() {
		how := fmt.Sprintf(`"granularity": %q`, p.Grain)
		if p.Width != 0 {
			how = fmt.Sprintf(`"range": {"start": %d, "end": %d, "interval": %d}`, p.Start, p.End, p.Width)
		}
		if p.Column == catalog.IngestionTime {
			how += `, "time_ingestion_partitioning": true`
		}
		arguments = append(arguments, fmt.Sprintf(`partition_by={"field": %q, "data_type": %q, %s}`,
			p.Column, strings.ToLower(t.Column(p.Column).Base()), how))
	}
	if len(d.Cluster) > 0 {
		arguments = append(arguments, "cluster_by=["+catalog.List(d.Cluster, catalog.Literal)+"]")
	}
	return "{{ config(" + strings.Join(arguments, ", ") + ") }}"
}

func dataform(t *catalog.Table, d catalog.Design) string {
	var fields []string
	if d.Partition.Exists() {
		fields = append(fields, "partitionBy: "+catalog.Literal(partitionBy(t, d.Partition)))
	}
	if len(d.Cluster) > 0 {
		// Dataform pastes these names into its SQL.
		quote := func(name string) string { return catalog.Literal(catalog.Identifier(name)) }
		fields = append(fields, "clusterBy: ["+catalog.List(d.Cluster, quote)+"]")
	}
	return "bigquery: { " + strings.Join(fields, ", ") + " }"
}

func terraform(d catalog.Design) string {
	quote := func(text string) string {
		return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(catalog.Literal(text))
	}
	var blocks []string
	switch p := d.Partition; {
	case p.Width != 0:
		blocks = append(blocks, fmt.Sprintf("range_partitioning {\n  field = %s\n  range {\n    start    = %d\n    end      = %d\n    interval = %d\n  }\n}",
			quote(p.Column), p.Start, p.End, p.Width))
	case p.Column == catalog.IngestionTime:
		blocks = append(blocks, fmt.Sprintf("time_partitioning {\n  type = %q\n}", upper(p.Grain)))
	case p.Grain != layout.Identity:
		blocks = append(blocks, fmt.Sprintf("time_partitioning {\n  type  = %q\n  field = %s\n}", upper(p.Grain), quote(p.Column)))
	}
	if len(d.Cluster) > 0 {
		blocks = append(blocks, "clustering = ["+catalog.List(d.Cluster, quote)+"]")
	}
	return strings.Join(blocks, "\n")
}
