"""A table with two blind spots: a key with a long shared prefix, and a key in column 40."""

import random

import pyarrow as pa


def wide(seed, count=20_000):
    pick = random.Random(seed)
    columns = {"url": [f"https://example.com/a/rather/long/prefix/{pick.randrange(1000):04}" for _ in range(count)]}
    columns["c1"] = [pick.getrandbits(62) for _ in range(count)]
    columns |= {f"c{n}": [n] * count for n in range(2, 39)}
    return pa.table(columns | {"late": [pick.randrange(1000) for _ in range(count)]})
