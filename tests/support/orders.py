"""The same rows in other orders and shardings."""

import random

from benchmarks.building import write
from tests.support.folders import new_folder
from tests.support.reports import codes


def write_shards(*shards):
    """An Examples artifact with one file for each list of records."""
    root = new_folder()
    for number, shard in enumerate(shards):
        write(root / "Split-eval" / f"data-{number}.gz", shard)
    return str(root)


def orders_of(serialized):
    """Examples artifacts that hold the records: as given, reversed in two files, and shuffled in three."""
    backwards = serialized[::-1]
    shuffled = random.Random(0).sample(serialized, len(serialized))
    return [
        write_shards(serialized),
        write_shards(backwards[:700], backwards[700:]),
        write_shards(*(shuffled[start::3] for start in range(3))),
    ]


def outcome_of(report):
    """What no order may change."""
    return report.passed, sorted(codes(report)), report.suggested_eval_config
