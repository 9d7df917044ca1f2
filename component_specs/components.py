"""The source of the KFP v2 components, for pipelines that don't use TFX's runner.

KFP copies a function's source into its YAML, so the options must be spelled out here. `make generate` writes the marked
lines from tfx_dtype_guard/options.py, and then the YAML.
"""

from typing import Any, Optional

from kfp import dsl
from kfp.dsl import HTML, Artifact, Input, Markdown, Output

IMAGE = "tfx-dtype-guard:latest"  # as built from docker/; a pipeline sets its own


@dsl.component(base_image=IMAGE, install_kfp_package=False)
def dtype_check(
    validation_result: Output[Artifact],
    html_report: Output[HTML],
    markdown_report: Output[Markdown],
    examples: Input[Artifact],
    eval_config: str = "",
    eval_config_file: Optional[Input[Artifact]] = None,
    enforce: bool = True,
    # begin generated parameters
    model: Optional[Input[Artifact]] = None,
    transform_graph: Optional[Input[Artifact]] = None,
    baseline_model: Optional[Input[Artifact]] = None,
    schema: Optional[Input[Artifact]] = None,
    example_splits: Optional[list] = None,
    payload_format: str = "tf.Example",
    module_file: Optional[Input[Artifact]] = None,
    module_path: str = "",
    expects_blessing: bool = False,
    examples_stage: str = "",
    severities: Optional[dict] = None,
    targets: Optional[dict] = None,
    max_predictions: int = 0,
    beam_pipeline_args: Optional[list] = None,
    # end generated parameters
) -> None:
    """Checks labels against predictions, and succeeds whatever the verdict. Without `enforce` it always succeeds."""
    # begin generated version
    # For release 0.1.0. This line is part of KFP's cache key.
    # end generated version
    import shutil
    import tempfile
    from pathlib import Path

    def check(output: str) -> Any:
        if bool(eval_config) == bool(eval_config_file):
            raise tfx_dtype_guard.UsageError("give either eval_config, the config's text, or eval_config_file")
        with tempfile.TemporaryDirectory() as scratch:
            config_text = Path(scratch, "eval_config")
            config_text.write_text(eval_config, encoding="utf-8")
            return tfx_dtype_guard.check(
                examples=examples.path,
                eval_config=eval_config_file.path if eval_config_file else config_text,
                output=output,
                # begin generated arguments
                model=model.path if model else None,
                transform_graph=transform_graph.path if transform_graph else None,
                baseline_model=baseline_model.path if baseline_model else None,
                schema=schema.path if schema else None,
                example_splits=example_splits,
                payload_format=payload_format,
                module_file=module_file.path if module_file else None,
                module_path=module_path or None,
                expects_blessing=expects_blessing,
                examples_stage=examples_stage or None,
                severities=severities,
                targets=targets,
                max_predictions=max_predictions or None,
                beam_pipeline_args=beam_pipeline_args,
                # end generated arguments
            )

    validation_result.metadata["passed"] = 0
    try:  # around the imports too, for an image that lacks the package or holds an older one
        import tfx_dtype_guard
        from tfx_dtype_guard.pipeline import audit
        from tfx_dtype_guard.report import render

        report = audit.run_check(check, validation_result.path, enforce=enforce)
        print(render.text(report))
        validation_result.metadata.update(passed=int(report.passed), examples_checked=report.examples_checked)
        shutil.copyfile(f"{validation_result.path}/report.html", html_report.path)
        shutil.copyfile(f"{validation_result.path}/report.md", markdown_report.path)
    except Exception as error:
        if enforce:
            raise
        print(f"{type(error).__name__}: {error}\nThe run goes on, since `enforce` is off.")


@dsl.component(base_image=IMAGE, install_kfp_package=False)
def dtype_gate(validation_result: Input[Artifact], enforce: bool = True) -> bool:
    """Gives True if the check passed. If not, it logs the findings and fails, or without `enforce` gives False."""
    try:
        import tfx_dtype_guard

        tfx_dtype_guard.require_pass(validation_result.path)
    except Exception as error:
        if enforce:
            raise
        print(f"{type(error).__name__}: {error}\nThe run goes on, since `enforce` is off.")
        return False
    return True
