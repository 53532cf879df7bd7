"""pyarrow and Polars as outside readers of a rewrite."""

import glob
import os

import polars
import pyarrow as pa
import pyarrow.parquet as pq


def files(folder):
    return sorted(glob.glob(f"{folder}/*.parquet"))


def read(paths):
    return pa.concat_tables(pq.ParquetFile(path).read() for path in paths)


def rows(table):
    """Comparable although NaN is not, and whatever the year."""
    columns = [*table.flatten().columns, *(c.is_valid() for c in table.columns)]
    columns = [c.cast(pa.int64()) if pa.types.is_timestamp(c.type) else c for c in columns]
    return sorted(map(repr, zip(*(c.to_pylist() for c in columns))))


def first_key(path):
    """A layout that sorts by the file's first column of numbers or text, if it has one."""
    for field in pq.read_schema(path):
        if pa.types.is_integer(field.type) or pa.types.is_floating(field.type) or pa.types.is_string(field.type):
            return f'sort("{field.name}")'
    return "none"


def assert_same_in_arrow(source, folder):
    before, after = read([source]), read(files(folder))
    assert before.schema.equals(after.schema, check_metadata=False), f"{before.schema}\nbecame\n{after.schema}"
    declared = [str(pq.ParquetFile(path).schema).split("\n", 1)[1] for path in (source, files(folder)[0])]
    assert declared[0] == declared[1], "\nbecame\n".join(declared)
    assert rows(before) == rows(after), "the rows differ"


def assert_read_back(source, folder, key):
    assert read([source]).sort_by(key).equals(read(files(folder)).sort_by(key)), "pyarrow reads other rows"
    assert polars.read_parquet(source).sort(key).equals(polars.read_parquet(files(folder)).sort(key)), "Polars reads other rows"


def encodings(folder):
    footers = [pq.read_metadata(path) for path in files(folder)]
    chunks = (m.row_group(g).column(c) for m in footers for g in range(m.num_row_groups) for c in range(m.num_columns))
    return " ".join(sorted({e for chunk in chunks for e in chunk.encodings}))


def write_categories(path):
    n = 3000
    sizes = pa.DictionaryArray.from_arrays(pa.array([i % 3 for i in range(n)], pa.int8()), ["low", "medium", "high", "unused"], ordered=True)
    names = pa.array([f"name {i * 7919 % n}" for i in range(n)]).dictionary_encode()
    pq.write_table(pa.table({"id": range(n, 0, -1), "size": sizes, "name": names}), path)


def write_huge_values(path, count):
    table = pa.table({"k": [i * 7919 % count for i in range(count)], "v": [os.urandom(1 << 20) for _ in range(count)]})
    pq.write_table(table, path, write_batch_size=1)
