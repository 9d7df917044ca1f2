"""Multi-label text, guarded: tags generated support messages. It is the pipeline of tensorflow/tfx#2920 in small.

Its Trainer exports only `serving_default`, so it takes a SignatureGen for the Evaluator to get the label.

Usage: python -m pipelines.tags FOLDER [broken]
"""

import csv
import random
import sys
from pathlib import Path
from typing import Any

from tensorflow_model_analysis.proto import config_pb2
from tfx import v1 as tfx

from pipelines import common
from tfx_dtype_guard import guarded

MODULE = str(common.MODULES / "tags_module.py")
LOW_LOSS = {"class_name": "BinaryCrossentropy", "threshold": {"value_threshold": {"upper_bound": {"value": 0.1}}}}
BROKEN = config_pb2.EvalConfig(
    model_specs=[{"signature_name": "serving_default", "label_key": "tags"}],
    metrics_specs=[{"metrics": [LOW_LOSS]}],
)
MENDED = config_pb2.EvalConfig(
    model_specs=[
        {
            "signature_name": "serving_default",
            "label_key": "tags_xf",
            "preprocessing_function_names": ["transform_features"],
        }
    ],
    metrics_specs=[{"metrics": [LOW_LOSS]}],
)
TOPICS = {
    "billing": ["invoice", "refund", "charge", "receipt"],
    "login": ["password", "locked", "token", "account"],
    "shipping": ["parcel", "late", "courier", "address"],
    "bug": ["crash", "error", "freeze", "blank"],
}


def write_data(folder: Path) -> str:
    data, dice = folder / "data" / "messages.csv", random.Random(0)
    if not data.exists():
        data.parent.mkdir(parents=True)
        with data.open("w", newline="") as stream:
            rows = csv.writer(stream)
            rows.writerow(["text", "tags"])
            for _ in range(600):
                tags = dice.sample(list(TOPICS), dice.randint(1, 2))
                words = [word for tag in tags for word in dice.sample(TOPICS[tag], 2)]
                words += dice.sample(["hello", "please", "my", "again", "today", "thanks"], dice.randint(0, 3))
                rows.writerow([" ".join(dice.sample(words, len(words))), ",".join(tags)])
    return str(data.parent)


def pipeline(folder: Path, *, mend: bool, rehearse: bool = False) -> Any:
    config = MENDED if mend else BROKEN
    components = common.components(write_data(folder), MODULE, config, str(folder / "serving"), mend=mend)
    return common.local_pipeline("tags", folder, guarded(components, rehearse=rehearse))


if __name__ == "__main__":
    tfx.orchestration.LocalDagRunner().run(pipeline(Path(sys.argv[1]).resolve(), mend="broken" not in sys.argv[2:]))
