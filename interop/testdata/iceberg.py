"""pyiceberg as an outside writer and reader of one table at a time."""

import datetime as dt
import decimal
import os
import random
import warnings

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog import load_catalog
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.types import DecimalType, DoubleType, LongType, StringType

warnings.simplefilter("ignore")


def connect(uri, warehouse):
    global catalog
    properties = {"uri": uri, "warehouse": warehouse}
    if endpoint := os.environ.get("AWS_ENDPOINT_URL"):
        properties |= {"s3.endpoint": endpoint, "s3.region": os.environ["AWS_REGION"], "s3.resolve-region": "false",
                       "s3.access-key-id": os.environ["AWS_ACCESS_KEY_ID"], "s3.secret-access-key": os.environ["AWS_SECRET_ACCESS_KEY"]}
    catalog = load_catalog("lake", **properties)
    catalog.create_namespace_if_not_exists("db")


def create(new_name, schema, partition=(), **properties):
    global name
    name = "db." + new_name
    with catalog.create_table(name, schema, properties=properties).update_spec() as spec:
        for column in partition:
            spec.add_identity(column)


def table():
    return catalog.load_table(name)


def rows():
    """The table's rows as text, in which NaN equals itself."""
    return sorted(map(repr, table().scan().to_arrow().to_pylist()))


def matches(where):
    return set(table().scan(where, ("id",)).to_arrow()["id"].to_pylist())


def files(where="true"):
    return [task.file for task in table().scan(where).plan_files()]


def every_type(first, count):
    """Rows in no order, with a NULL now and then in every column but id."""
    pick = random.Random(first)
    start = dt.datetime(1969, 12, 29)
    columns = {
        "region": (pa.string(), lambda: pick.choice(["eu", "null", "a b/c%"])),
        "small": (pa.int32(), lambda: pick.randrange(-500, 500)),
        "ratio": (pa.float32(), lambda: pick.choice([float("nan"), -0.0, pick.random()])),
        "price": (pa.decimal128(9, 2), lambda: decimal.Decimal(pick.randrange(-9999, 9999)) / 100),
        "total": (pa.decimal128(30, 4), lambda: decimal.Decimal(pick.randrange(-10**24, 10**24)) / 10000),
        "flag": (pa.bool_(), lambda: pick.random() < 0.5),
        "day": (pa.date32(), lambda: start.date() + dt.timedelta(days=pick.randrange(6))),
        "clock": (pa.time64("us"), lambda: dt.time(pick.randrange(24), microsecond=pick.randrange(10**6))),
        "at": (pa.timestamp("us"), lambda: start + dt.timedelta(seconds=pick.uniform(0, 5 * 86400))),
        "zoned": (pa.timestamp("us", "UTC"), lambda: start + dt.timedelta(hours=pick.randrange(99))),
        "url": (pa.string(), lambda: f"https://example.com/catalogue/é/{pick.randrange(10**6):06}"),
        "blob": (pa.binary(), lambda: pick.randbytes(20)),
        "code": (pa.binary(3), lambda: pick.randbytes(3)),
        "tags": (pa.list_(pa.string()), lambda: ["x", None, "y"][: pick.randrange(4)]),
        "scores": (pa.map_(pa.string(), pa.int64()), lambda: [("k", pick.randrange(9))]),
        "place": (pa.struct([("city", pa.string()), ("zip", pa.int32())]), lambda: {"city": "c", "zip": pick.randrange(99)}),
    }
    ids = {"id": pa.array(pick.sample(range(first, first + count), count), pa.int64())}
    return pa.table(ids | {
        column: pa.array([None if pick.random() < 0.05 else make() for _ in range(count)], kind)
        for column, (kind, make) in columns.items()
    })


# Filters whose answers a false bound or partition value would change.
FILTERS = [
    "region = 'null'", "region is null", "small < -480", "ratio is nan", "ratio <= 0", "price < -90.00", "total > 0.0000",
    "url >= 'https://example.com/catalogue/é/9'", "at < '1970-01-01T00:00:00'", "day = '1969-12-30'",
]


def evolve(new_name):
    """Renames, widens, drops and adds columns."""
    with table().update_schema() as schema:
        schema.rename_column("url", "link").rename_column("place.zip", "postcode").delete_column("flag")
        schema.update_column("small", LongType()).update_column("ratio", DoubleType()).update_column("price", DecimalType(20, 2))
    with table().update_schema() as schema:
        schema.add_column(new_name, StringType()).add_column(("place", "country"), StringType())


def append_again(count):
    """Appends some of the table's own rows, in its current schema and spec."""
    table().append(table().scan(limit=count).to_arrow())


# What numbered.py asks of a writer.

def start(new_name):
    create(new_name, numbered([]).schema, ["part"])


def append(first, count):
    return attempt(CommitFailedException, lambda: table().append(numbered(range(first, first + count))))


def delete(first, count):
    return attempt(CommitFailedException, lambda: table().delete(f"id >= {first} and id < {first + count}"))


def read():
    return table().scan().to_arrow()
