"""deltalake as the outside writer and reader that chaos_test.go asks for."""

from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import CommitFailedError


def start(folder):
    global location
    location = folder
    DeltaTable.create(location, numbered([]).schema, partition_by=["part"], configuration={"delta.checkpointInterval": "3"})


def append(first, count):
    return attempt(CommitFailedError, lambda: write_deltalake(location, numbered(range(first, first + count)), mode="append"))


def delete(first, count):
    return attempt(CommitFailedError, lambda: DeltaTable(location).delete(f"id >= {first} and id < {first + count}"))


def read():
    return DeltaTable(location).to_pyarrow_table()
