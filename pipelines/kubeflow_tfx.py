"""Compiles the guarded penguins for Vertex AI Pipelines, with TFX's own runner.

Usage: python -m pipelines.kubeflow_tfx SPEC_FILE ROOT [IMAGE], where ROOT/data holds penguins.csv
"""

import sys
from pathlib import Path
from typing import Any

from tfx import v1 as tfx

from pipelines import common, penguins
from tfx_dtype_guard import guarded, kubeflow_config


def compile_to(spec: Path, root: str, image: str | None = None, config: Any = penguins.MENDED) -> None:
    """With no `image`, the tasks run in TFX's stock image."""
    components = common.components(f"{root}/data", penguins.MODULE, config, f"{root}/serving")
    pipeline = tfx.dsl.Pipeline(
        "penguins", f"{root}/pipeline", components=guarded(components), beam_pipeline_args=common.BEAM_ARGS
    )
    runner = tfx.orchestration.experimental.KubeflowV2DagRunner(
        config=kubeflow_config(default_image=image), output_dir=str(spec.parent), output_filename=spec.name
    )
    runner.run(pipeline)


if __name__ == "__main__":
    compile_to(Path(sys.argv[1]), *sys.argv[2:4])
    print(f"wrote {sys.argv[1]}")
