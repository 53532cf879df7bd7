"""Rows that follow from their ids, for an outside writer that defines start, append, delete and read."""

import pyarrow as pa


def numbered(ids):
    columns = {"id": list(ids), "part": [i % 3 for i in ids], "key": [i * 7919 % 1000 for i in ids]}
    return pa.table({name: pa.array(values, pa.int64()) for name, values in columns.items()})


def attempt(refusal, write):
    """Reports whether a write was committed."""
    try:
        write()
        return True
    except refusal:
        return False


def ids():
    found = read().sort_by("id")
    assert found.to_pylist() == numbered(found["id"].to_pylist()).to_pylist(), "a row was altered"
    return found["id"].to_pylist()
