"""A plain KFP v2 pipeline on the components in component_specs/. Running it needs the TFX 1.21 stack's kfp.

Usage: python -m pipelines.kubeflow_components MODEL EXAMPLES EVAL_CONFIG_FILE FOLDER
"""

import sys
from pathlib import Path
from typing import Any

from kfp import dsl

from component_specs.guard import add_guard

IMAGE = "tfx-dtype-guard:latest"


@dsl.component(base_image=IMAGE, install_kfp_package=False)
def deploy(model: dsl.Input[dsl.Model], passed: bool, deployed: dsl.Output[dsl.Model]) -> None:
    import shutil

    shutil.copytree(model.path, deployed.path)
    deployed.metadata["passed_dtype_guard"] = passed


def pipeline(image: str = IMAGE) -> Any:
    @dsl.pipeline(name="guarded-deploy")
    def guarded_deploy(model_uri: str, examples_uri: str, eval_config: str, enforce: bool = True) -> None:
        model = dsl.importer(model_uri, dsl.Model).output
        examples = dsl.importer(examples_uri, dsl.Dataset).output
        guard = add_guard(image=image, model=model, examples=examples, eval_config=eval_config, enforce=enforce)
        deploy(model=model, passed=guard.gate.output).set_container_image(image)

    return guarded_deploy


if __name__ == "__main__":
    from kfp import local

    model_folder, examples_folder, config_file, root = (Path(path).resolve() for path in sys.argv[1:])
    local.init(runner=local.SubprocessRunner(use_venv=False), pipeline_root=str(root))
    pipeline()(model_uri=str(model_folder), examples_uri=str(examples_folder), eval_config=config_file.read_text())
