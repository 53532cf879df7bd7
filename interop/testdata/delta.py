"""deltalake as another reader and writer of the tables that floorplan rewrites."""

import datetime
import json
import pathlib
import urllib.parse

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake


def query(table, sql="select * from t"):
    return pa.table(QueryBuilder().register("t", DeltaTable(table)).execute(sql).read_all())


def plain(cell, names):
    """A cell in a form that does not depend on who read it."""
    if isinstance(cell, dict):
        return sorted((names.get(name, name), plain(field, names)) for name, field in cell.items())
    if isinstance(cell, (list, tuple)):
        return [plain(element, names) for element in cell]
    if isinstance(cell, datetime.datetime) and cell.tzinfo:
        return cell.astimezone(datetime.UTC).replace(tzinfo=None)
    return cell


def canonical(rows, names={}):
    return sorted(repr(plain(row, names)) for row in rows)


def log(table):
    entries = sorted(pathlib.Path(table, "_delta_log").glob("?" * 20 + ".json"))
    return [json.loads(line) for entry in entries for line in entry.read_text().splitlines() if line.strip()]


def rows_mapped_by_id(table):
    """deltalake cannot read these, so pyarrow reads the files that the log leaves."""
    names, ids, files = {}, {}, {}

    def note(field):
        if mapping := field.get("metadata"):
            physical = mapping["delta.columnMapping.physicalName"]
            names[physical], ids[physical] = field["name"], mapping["delta.columnMapping.id"]
        return field

    for action in log(table):
        if "metaData" in action:
            json.loads(action["metaData"]["schemaString"], object_hook=note)
        if "remove" in action:
            del files[action["remove"]["path"]]
        if "add" in action:
            files[action["add"]["path"]] = action["add"]["partitionValues"]
    found = []
    for path, partition in files.items():
        data = pq.ParquetFile(f"{table}/{urllib.parse.unquote(path)}").read()
        assert all(int(field.metadata[b"PARQUET:field_id"]) == ids[field.name] for field in data.schema)
        found += [row | partition for row in data.to_pylist()]
    return canonical(found, names)


def rows(table):
    if DeltaTable(table).metadata().configuration.get("delta.columnMapping.mode") == "id":
        return rows_mapped_by_id(table)
    return canonical(query(table).to_pylist())


def expected_rows(sample):
    """A golden table's own answer, or else what deltalake reads."""
    answers = sorted(pathlib.Path(sample).parent.glob("expected/*.parquet"))
    # That one's partition times are in its writer's time zone, which the log does not record.
    if not answers or "data-reader-partition-values" in sample:
        return rows(sample)
    return canonical(row for file in answers for row in pq.ParquetFile(file).read().to_pylist())


def check_rows(table, want):
    got = rows(table)
    assert got == want, f"{len(got)} rows for {len(want)}: {[pair for pair in zip(got, want) if pair[0] != pair[1]][:1]}"


def orders(first, count):
    """Rows in no order, with a NULL partition, one that needs escaping, and times finer than the log's."""
    ids = [first + i * 7919 % count for i in range(count)]
    start = datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC)
    return pa.table({
        "id": ids,
        "region": [["eu", "a b/c=%:é", None][i % 3] for i in ids],
        "at": [start + datetime.timedelta(seconds=i, microseconds=80758) for i in ids],
        "url": [f"https://example.com/{'x' * 20}/{i:06}" for i in ids],
        "tags": [[i, None][: i % 3] for i in ids],
    })


def append(table, first, count):
    write_deltalake(table, orders(first, count), mode="append", partition_by=["region"])


def create(table, **properties):
    write_deltalake(table, orders(0, 3000), partition_by=["region"], configuration=properties)
    append(table, 3000, 3000)


def vacuum(table):
    DeltaTable(table).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)


def check_skipping(table):
    """The greatest value of a file is the one that a maximum cut short would hide."""
    (last,) = query(table, "select * from t order by id desc limit 1").to_pylist()
    found = query(table, f"""select id from t where id >= {last["id"]} and "at" >= '{last["at"]}' and url >= '{last["url"]}'""")
    assert found.num_rows == 1


def blind_delete(table, version):
    """What a writer that locks elsewhere would commit as that version: it drops a partition, as it last saw it."""
    adds = pa.table(DeltaTable(table, version=version - 1).get_add_actions(flatten=True)).to_pylist()
    removes = [{"remove": {"path": add["path"], "dataChange": True, "deletionTimestamp": 0}} for add in adds if add["partition.region"] == "eu"]
    return "\n".join(map(json.dumps, removes))
