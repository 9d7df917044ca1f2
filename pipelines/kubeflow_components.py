"""A plain KFP v2 pipeline on the components in component_specs/. It needs the TFX 1.21 stack's kfp.

Usage: python -m pipelines.kubeflow_components MODEL EXAMPLES EVAL_CONFIG_FILE FOLDER
"""

import sys
from pathlib import Path

from kfp import components, dsl, local

SPECS = Path(__file__).parents[1] / "component_specs"
dtype_check = components.load_component_from_file(str(SPECS / "dtype_check.yaml"))
dtype_gate = components.load_component_from_file(str(SPECS / "dtype_gate.yaml"))


@dsl.component(base_image="python:3.11", install_kfp_package=False)
def deploy(model: dsl.Input[dsl.Model], deployed: dsl.Output[dsl.Model]) -> None:
    import shutil

    shutil.copytree(model.path, deployed.path)


@dsl.pipeline(name="guarded-deploy")
def guarded_deploy(model_uri: str, examples_uri: str, eval_config: str) -> None:
    model = dsl.importer(model_uri, dsl.Model).output
    examples = dsl.importer(examples_uri, dsl.Dataset).output
    check = dtype_check(model=model, examples=examples, eval_config=eval_config)
    gate = dtype_gate(validation_result=check.outputs["validation_result"])
    deploy(model=model).after(gate)


if __name__ == "__main__":
    model_folder, examples_folder, config_file, root = (Path(path).resolve() for path in sys.argv[1:])
    local.init(runner=local.SubprocessRunner(use_venv=False), pipeline_root=str(root))
    guarded_deploy(model_uri=str(model_folder), examples_uri=str(examples_folder), eval_config=config_file.read_text())
