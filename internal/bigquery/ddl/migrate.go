package ddl

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"
	"text/template"

	"floorplan/internal/bigquery/catalog"
)

//go:embed migrate.sh.tmpl
var migrationText string

var migration = template.Must(template.New("migrate").
	Funcs(template.FuncMap{"bq": bqName, "word": ShellWord, "sql": HereDocument}).Parse(migrationText))

// Migration is a shell script that moves t into a new table with another partitioning, and swaps
// the two. It is a shell script because SQL cannot copy policy tags. Cost is what it will tell the
// user to expect, and capBytes the most that any step may bill.
func Migration(t *catalog.Table, d catalog.Design, cost string, capBytes int64) (string, error) {
	fresh, kept := t.Name.Sibling(t.Name.Table+newSuffix), t.Name.Sibling(t.Name.Table+keptSuffix)
	var script strings.Builder
	err := migration.Execute(&script, struct {
		Original, New, Kept               catalog.Name
		CapBytes                          int64
		Cost, Flags                       string
		Options, Copy, CompareSwap, Index string
	}{
		Original: t.Name, New: fresh, Kept: kept, CapBytes: capBytes, Cost: cost, Flags: createFlags(t, d),
		Options:     copyOptions(t.Name, fresh),
		Copy:        copyRows(t, fresh, d.Partition),
		CompareSwap: compareAndSwap(t, fresh, kept),
		Index:       restoreIndex(t),
	})
	return script.String(), err
}

func createFlags(t *catalog.Table, d catalog.Design) string {
	var flags []string
	switch p := d.Partition; {
	case p.Width != 0:
		flags = append(flags, "--range_partitioning="+ShellWord(fmt.Sprintf("%s,%d,%d,%d", p.Column, p.Start, p.End, p.Width)))
	case p.Column == catalog.IngestionTime:
		flags = append(flags, "--time_partitioning_type="+upper(p.Grain))
	case p.Exists():
		flags = append(flags, "--time_partitioning_type="+upper(p.Grain), "--time_partitioning_field="+ShellWord(p.Column))
	}
	if len(d.Cluster) > 0 {
		flags = append(flags, clusteringFlag(d.Cluster))
	}
	if key, ok := t.Options[catalog.EncryptionKey]; ok {
		flags = append(flags, "--destination_kms_key="+ShellWord(catalog.Unquote(key)))
	}
	return strings.Join(flags, " ")
}

func view(of catalog.Name, name string) string {
	name = "INFORMATION_SCHEMA." + name + " WHERE table_name = " + catalog.Literal(of.Table)
	if of.Dataset == "" {
		return name
	}
	return of.Sibling("").SQL() + "." + name
}

// copyOptions reads the original's options when it runs, since an export may be old or lack them.
func copyOptions(original, fresh catalog.Name) string {
	return fmt.Sprintf(`ALTER TABLE %s SET OPTIONS (%s = NULL, %s = NULL);
FOR setting IN (
  SELECT option_name, option_value FROM %s
    AND NOT STARTS_WITH(option_name, "require_") AND option_name != %s
) DO
  EXECUTE IMMEDIATE FORMAT("ALTER TABLE %%s SET OPTIONS (%%s = %%s)", %s, setting.option_name, setting.option_value);
END FOR;`, fresh.SQL(), catalog.TableExpiry, catalog.PartitionExpiry,
		view(original, "TABLE_OPTIONS"), catalog.Literal(catalog.PartitionExpiry), catalog.Literal(fresh.SQL()))
}

func copyRows(t *catalog.Table, fresh catalog.Name, p catalog.Partitioning) string {
	return fmt.Sprintf(`ASSERT (SELECT COUNT(*) %s) >= (SELECT IFNULL(SUM(total_rows), 0) FROM %s)
  AS "A row access policy hides rows from you: run this as someone who sees them all.";
%s`, From(t, ""), view(t.Name, "PARTITIONS"), forEachBatch(t, p, Insert(t, fresh, p, loopBatch)))
}

// compareAndSwap sums the hashes of rows. XOR would miss a row that was copied three times.
func compareAndSwap(t *catalog.Table, fresh, kept catalog.Name) string {
	const (
		alias  = "AS floorplan_row"
		digest = "SELECT AS STRUCT COUNT(*) AS row_count,\n" +
			"  IFNULL(SUM(CAST(FARM_FINGERPRINT(TO_JSON_STRING(floorplan_row)) AS BIGNUMERIC)), 0) AS checksum\n "
	)
	renamed := *t
	renamed.Name = kept
	return fmt.Sprintf(`DECLARE floorplan_original DEFAULT (%[1]s %[2]s);
DECLARE floorplan_copy DEFAULT (%[1]s %[3]s);
ASSERT floorplan_original = floorplan_copy
  AS "The copy differs from the original, which is untouched. Was a writer still running?";
ALTER TABLE %s RENAME TO %s;
ALTER TABLE %s RENAME TO %s;
ASSERT (SELECT COUNT(*) %s) = floorplan_copy.row_count
  AS "The original changed during the swap: copy those changes from it before you drop it.";`,
		digest, From(t, alias), From(&catalog.Table{Name: fresh}, alias),
		t.Name.SQL(), catalog.Identifier(kept.Table), fresh.SQL(), catalog.Identifier(t.Name.Table), From(&renamed, ""))
}

func restoreIndex(t *catalog.Table) string {
	if t.Index == nil {
		return ""
	}
	return cmp.Or(t.Index.DDL, createIndex(t.Name, *t.Index))
}
