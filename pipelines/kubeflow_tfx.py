"""Compiles the guarded penguins for Vertex AI Pipelines or Kubeflow, with TFX's own runner.

Usage: python -m pipelines.kubeflow_tfx SPEC_FILE IMAGE ROOT, where ROOT/data holds penguins.csv
"""

import sys
from pathlib import Path
from typing import Any

from tfx import v1 as tfx

from pipelines import common, penguins
from tfx_dtype_guard import guarded


def compile_to(spec: Path, image: str, root: str, config: Any = penguins.MENDED) -> None:
    components = common.components(f"{root}/data", penguins.MODULE, config, f"{root}/serving")
    pipeline = tfx.dsl.Pipeline(
        "penguins", f"{root}/pipeline", components=guarded(components), beam_pipeline_args=common.BEAM_ARGS
    )
    runners = tfx.orchestration.experimental
    settings = runners.KubeflowV2DagRunnerConfig(default_image=image)
    runners.KubeflowV2DagRunner(settings, output_dir=str(spec.parent), output_filename=spec.name).run(pipeline)


if __name__ == "__main__":
    compile_to(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
    print(f"wrote {sys.argv[1]}")
