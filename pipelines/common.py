"""The stock TFX pipeline that both examples use."""

from pathlib import Path
from typing import Any

from tensorflow_model_analysis.proto import config_pb2
from tfx import v1 as tfx

from tfx_dtype_guard import SignatureGen

MODULES = Path(__file__).parent / "modules"
# Named in full, since Beam's default runner tries a download first. With an image named, TFX builds no package of
# itself.
BEAM_ARGS = ["--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner", "--sdk_container_image=unused"]


def eval_config(metric: str, at_least: float, **model_spec: Any) -> Any:
    threshold = {"value_threshold": {"lower_bound": {"value": at_least}}}
    return config_pb2.EvalConfig(
        model_specs=[{"signature_name": "serving_default", **model_spec}],
        metrics_specs=[{"metrics": [{"class_name": metric, "threshold": threshold}]}],
    )


def components(data: str, module_file: str, config: Any, serving: str, *, mend: bool = False) -> list[Any]:
    """With `mend`, a SignatureGen stands between the Trainer and the nodes that take its model."""
    example_gen = tfx.components.CsvExampleGen(input_base=data)
    examples = example_gen.outputs["examples"]
    statistics_gen = tfx.components.StatisticsGen(examples=examples)
    schema_gen = tfx.components.SchemaGen(statistics=statistics_gen.outputs["statistics"])
    transform = tfx.components.Transform(
        examples=examples, schema=schema_gen.outputs["schema"], module_file=module_file, disable_statistics=True
    )
    trainer = tfx.components.Trainer(
        module_file=module_file,
        examples=transform.outputs["transformed_examples"],
        transform_graph=transform.outputs["transform_graph"],
        train_args=tfx.proto.TrainArgs(num_steps=200),
    )
    nodes = [example_gen, statistics_gen, schema_gen, transform, trainer]
    model = trainer.outputs["model"]
    if mend:
        mended = SignatureGen(model=model, transform_graph=transform.outputs["transform_graph"])
        nodes.append(mended)
        model = mended.outputs["model"]
    evaluator = tfx.components.Evaluator(examples=examples, model=model, eval_config=config)
    pusher = tfx.components.Pusher(
        model=model,
        model_blessing=evaluator.outputs["blessing"],
        push_destination=tfx.proto.PushDestination(filesystem={"base_directory": serving}),
    )
    return [*nodes, evaluator, pusher]


def local_pipeline(name: str, folder: Path, nodes: list[Any]) -> Any:
    return tfx.dsl.Pipeline(
        pipeline_name=name,
        pipeline_root=str(folder / "pipeline"),
        metadata_connection_config=tfx.orchestration.metadata.sqlite_metadata_connection_config(
            str(folder / "metadata.db")
        ),
        components=nodes,
        enable_cache=True,
        beam_pipeline_args=BEAM_ARGS,
    )
