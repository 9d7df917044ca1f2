"""KFP v2 components for pipelines that don't use TFX's runner.

KFP copies a function's source into its YAML, so the options must be spelled out here. `make generate` writes the marked
lines from tfx_dtype_guard/options.py, and then the YAML.
"""

from typing import Optional

from kfp import dsl
from kfp.dsl import HTML, Artifact, Input, Markdown, Output

IMAGE = "tfx-dtype-guard:latest"  # as built from docker/; a pipeline sets its own with task.set_container_image


@dsl.component(base_image=IMAGE, install_kfp_package=False)
def dtype_check(
    model: Input[Artifact],
    examples: Input[Artifact],
    eval_config: str,
    validation_result: Output[Artifact],
    html_report: Output[HTML],
    markdown_report: Output[Markdown],
    # The other paths are URIs, not artifacts: KFP's local runner fails on an optional artifact that is left out.
    # begin generated parameters
    transform_graph: str = "",
    baseline_model: str = "",
    schema: str = "",
    example_splits: Optional[list] = None,
    payload_format: str = "tf.Example",
    module_file: str = "",
    module_path: str = "",
    expects_blessing: bool = False,
    examples_stage: str = "",
    severities: Optional[dict] = None,
    targets: Optional[dict] = None,
    beam_pipeline_args: Optional[list] = None,
    # end generated parameters
) -> None:
    """Checks labels against predictions, and succeeds whatever the verdict. eval_config is text format or JSON."""
    import shutil
    import tempfile

    import tfx_dtype_guard

    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".eval_config") as config:
        config.write(eval_config)
        config.flush()
        report = tfx_dtype_guard.check(
            examples=examples.path,
            eval_config=config.name,
            model=model.path,
            output=validation_result.path,
            # begin generated arguments
            transform_graph=transform_graph or None,
            baseline_model=baseline_model or None,
            schema=schema or None,
            example_splits=example_splits,
            payload_format=payload_format,
            module_file=module_file or None,
            module_path=module_path or None,
            expects_blessing=expects_blessing,
            examples_stage=examples_stage or None,
            severities=severities,
            targets=targets,
            beam_pipeline_args=beam_pipeline_args,
            # end generated arguments
        )
    shutil.copy(f"{validation_result.path}/report.html", html_report.path)
    shutil.copy(f"{validation_result.path}/report.md", markdown_report.path)
    validation_result.metadata.update(passed=int(report.passed), examples_checked=report.examples_checked)


@dsl.component(base_image=IMAGE, install_kfp_package=False)
def dtype_gate(validation_result: Input[Artifact]) -> None:
    """Fails, with the findings in its log, unless the check passed."""
    import tfx_dtype_guard

    tfx_dtype_guard.require_pass(validation_result.path)
