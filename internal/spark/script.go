package spark

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/pq"
	"floorplan/internal/schema"
	"floorplan/internal/table"
)

// Script gives the statements of the job, for someone else to submit. They replace what is in a folder.
func (p *Program) Script(ctx context.Context, folder string) ([]string, error) {
	if p.live == 0 {
		return nil, nil
	}
	to, err := addressOf(folder)
	if err != nil {
		return nil, err
	}
	counts, err := p.countHere(ctx)
	if err != nil {
		return nil, err
	}
	c, err := p.cut(counts)
	if err != nil {
		return nil, err
	}
	target, write, after := "floorplan_target", p.writeFolder(to, c), []string(nil)
	if spec := p.Placer.Spec; spec.Kind == layout.Bucket && p.Placer.Hash == layout.SparkHash {
		// Only a table in its catalog makes Spark put the bucket's number in a file's name. Dropping it leaves the files.
		key, err := bucketKey(p.Schema, spec)
		if err != nil {
			return nil, err
		}
		target = "floorplan_" + table.NewRunID()
		write = []string{fmt.Sprintf("CREATE TABLE %s (%s)\nUSING parquet OPTIONS (%s)\nCLUSTERED BY (%s) SORTED BY (%[4]s) INTO %d BUCKETS\nLOCATION %s",
			target, list(p.fields, declare), p.writerOptions(c), key, spec.Buckets, text(to.String())),
			"INSERT INTO " + target + "\n" + p.sorted(c)}
		after = []string{"DROP TABLE " + target}
	}
	statements := slices.Concat(p.setup, p.findStarts(c), write)
	if !p.SkipCheck {
		statements = append(statements, p.check(target))
	}
	return append(statements, after...), nil
}

// bucketKey names the key for CREATE TABLE, which does not take odd names as queries do.
func bucketKey(columns schema.Schema, spec layout.Spec) (string, error) {
	for _, column := range columns {
		if slices.ContainsFunc(column.Path, odd) {
			return "", fmt.Errorf("the name of column %q cannot be quoted safely in CREATE TABLE: rename it", column.Name())
		}
	}
	index, err := columns.Key(spec.Columns[0])
	if err != nil {
		return "", err
	}
	if key := columns[index]; len(key.Path) > 1 || key.Partition {
		return "", fmt.Errorf("a bucketed table in Spark cannot have %s, a nested field or a partition column, as its key", key.Path)
	}
	return name(columns[index].Path[0]), nil
}

// Register gives the statements that tell Spark's catalog of a folder's buckets. Read by its path,
// the folder is shuffled like any other.
//
// They do not say SORTED BY, which to Spark means NULL first, and which it ignores by default.
func Register(ctx context.Context, folder *table.Snapshot, tableName string, spec layout.Spec) ([]string, error) {
	at, badFolder := addressOf(folder.Location)
	key, badKey := bucketKey(folder.Schema, spec)
	if err := errors.Join(badFolder, badKey); err != nil {
		return nil, err
	}
	fields, err := storedFields(ctx, folder)
	if err != nil {
		return nil, err
	}
	if err := walk(fields, readable); err != nil {
		return nil, err
	}
	columns := mapped(fields, declare)
	var partitions, after []string
	for _, column := range folder.Schema {
		if column.Partition {
			columns, partitions = append(columns, name(column.Name())+" "+leafType(column.Type)), append(partitions, name(column.Name()))
		}
	}
	create := fmt.Sprintf("CREATE TABLE %s (%s)\nUSING parquet", name(tableName), join(columns))
	if partitions != nil {
		create += " PARTITIONED BY (" + join(partitions) + ")"
		after = []string{"ALTER TABLE " + name(tableName) + " RECOVER PARTITIONS"}
	}
	create += fmt.Sprintf(" CLUSTERED BY (%s) INTO %d BUCKETS\nLOCATION %s", key, spec.Buckets, text(at.String()))
	return append([]string{create}, after...), nil
}

// storedFields finds a file that has all of a table's columns in the table's types, and gives those
// of its fields that are not the partition's.
func storedFields(ctx context.Context, t *table.Snapshot) ([]pq.Field, error) {
	stored := func(columns schema.Schema) schema.Schema {
		return slices.DeleteFunc(slices.Clone(columns), func(c schema.Column) bool {
			return slices.ContainsFunc(t.Schema.Under(c.Path), func(i int) bool { return t.Schema[i].Partition })
		})
	}
	for _, file := range t.Files {
		f, err := pq.Open(ctx, file, t.Schema)
		if err == nil {
			err = f.Close()
		}
		if err != nil {
			return nil, err
		}
		if slices.EqualFunc(stored(f.Schema()), stored(t.Schema), func(a, b schema.Column) bool { return a.Type == b.Type }) {
			return slices.DeleteFunc(f.Fields(), func(f pq.Field) bool { return f.Columns == nil || t.Schema[f.Columns[0]].Partition }), nil
		}
	}
	return nil, errors.New("no file has all of the table's columns")
}
