"""Real TFX runs that several test files, and both test processes, share."""

import fcntl
import os
from pathlib import Path
from types import SimpleNamespace

from tfx import v1 as tfx

from pipelines import common
from pipelines import penguins as example


def artifacts(folder):
    def one(node, key):
        return str(max((Path(folder) / "pipeline" / node / key).iterdir(), key=lambda path: int(path.name)))

    return SimpleNamespace(
        examples=one("CsvExampleGen", "examples"),
        schema=one("SchemaGen", "schema"),
        graph=one("Transform", "transform_graph"),
        transformed=one("Transform", "transformed_examples"),
        model=one("Trainer", "model"),
    )


def train(folder, data, module):
    nodes = common.components(data, module, example.MENDED, "unused")[:5]
    tfx.orchestration.LocalDagRunner().run(common.local_pipeline("trained", folder, nodes))
    return artifacts(folder)


def penguins(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "penguins"
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return artifacts(folder) if folder.exists() else train(folder, example.write_data(folder), example.MODULE)
