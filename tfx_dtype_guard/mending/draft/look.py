"""Calls the model and its functions on the sample, and fills the table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig, ModelSpec

from tfx_dtype_guard.diagnose.other_columns import NamedColumn, other_columns
from tfx_dtype_guard.diagnose.sample_outputs import GRAPH, SampleOutputs
from tfx_dtype_guard.diagnose.transform_graph import TransformGraph
from tfx_dtype_guard.engine.sample import Sample, count_sample_rows, scan_sample
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.config import plan_for
from tfx_dtype_guard.evaluator.extractor import BatchExtractor, make_extractor
from tfx_dtype_guard.evaluator.models import Model, load_models
from tfx_dtype_guard.evaluator.output_columns import pick_prediction
from tfx_dtype_guard.evaluator.tensors import to_column
from tfx_dtype_guard.evaluator.user_module import import_module
from tfx_dtype_guard.evidence.models import SERVING
from tfx_dtype_guard.evidence.plan import OutputKey
from tfx_dtype_guard.examples.arrow import infer_kinds
from tfx_dtype_guard.examples.draw import SAMPLE_ROWS, draw_by_reading
from tfx_dtype_guard.examples.rows import Rows
from tfx_dtype_guard.mending.draft.naming import preprocesses
from tfx_dtype_guard.mending.draft.rare_rows import RareValues, find_rare_values, telling_rows, with_rare_rows
from tfx_dtype_guard.mending.draft.refusal import NoDraft
from tfx_dtype_guard.mending.draft.table import Feature, Output, Table
from tfx_dtype_guard.request import CheckRequest

_ASK_CHECK = "write an `eval_config` with the label's key, and `check` will say what is wrong"

Sources = dict[str, defaultdict[str, frozenset[str]]]  # by function, then by its output: the raw features behind it


@dataclass(frozen=True, kw_only=True)
class _Caller:
    """A way to get predictions that works on these examples."""

    extractor: BatchExtractor
    graph: TransformGraph | None
    batch_rows: int

    @property
    def function(self) -> str:
        return self.extractor.predictor.describe("", self.extractor.raw_features).function

    def outputs(self, rows: Rows) -> SampleOutputs:
        return SampleOutputs(self.extractor, rows, self.graph, self.batch_rows)


def look(request: CheckRequest) -> Table:
    """The rows are drawn by their hashes, so their order in the files doesn't matter."""
    request = _with_signature(replace(request, baseline_model=None), "")
    caller, batch = _find_caller(request)
    drawn_rows = len(batch.rows)
    table = _fill_table(caller, batch, drawn_rows, {})

    unread = [feature for feature in table.features if not table.is_input(feature)]
    rare = find_rare_values(request, unread, caller.outputs, caller.batch_rows)
    if not rare:
        return table
    rows = with_rare_rows(batch.rows, rare.values())
    wider = caller.extractor.extract_most(rows)
    return _fill_table(caller, wider, drawn_rows, rare) if wider and len(wider.rows) == len(rows) else table


def _with_signature(request: CheckRequest, signature: str) -> CheckRequest:
    config = EvalConfig(model_specs=[ModelSpec(signature_name=signature)])
    return replace(request, config=config.SerializeToString())


def _find_caller(request: CheckRequest) -> tuple[_Caller, ExtractedBatch]:
    """Also returns what it makes of the sample."""
    if request.model is None:
        raise NoDraft("there is no model to draft a config for", "give `model`, or write an `eval_config`")
    import_module(request)
    models = load_models(request)
    if models[""].error:
        raise NoDraft(f"the model doesn't load: {models[''].error}", _ASK_CHECK)
    sample = Sample.of_draw(draw_by_reading(request, SAMPLE_ROWS))
    if not len(sample.rows):
        raise NoDraft(f"no example could be read from {request.examples}", "look at `examples` and `example_splits`")

    kinds = infer_kinds(request, sample.rows)
    graph = TransformGraph.load(request.transform_graph) if request.transform_graph else None
    for signature in _predicting_signatures(models[""]):
        attempt = _with_signature(request, signature)
        extractor = make_extractor(attempt, plan_for(attempt), models, kinds)
        batch_rows = count_sample_rows(extractor, sample.rows)
        scan = scan_sample(extractor, sample.cut_for(batch_rows), batch_rows)
        batch = extractor.extract_most(scan.good_rows)
        if batch and constants.PREDICTIONS_KEY in batch.extracts:
            return _Caller(extractor=extractor, graph=graph, batch_rows=scan.batch_rows), batch
    raise NoDraft(
        "no signature of the model gives predictions for these examples",
        f"give the examples that the model takes, raw or Transform's `transformed_examples`; or {_ASK_CHECK}",
    )


def _predicting_signatures(model: Model) -> list[str]:
    """What is served comes first. Then the Evaluator's own default, which has no name, and then the others."""
    served = [SERVING] if SERVING in model.signatures else []
    others = [name for name in model.signatures if name != SERVING and not preprocesses(name)]
    return [*served, "", *others]


def _fill_table(
    caller: _Caller, batch: ExtractedBatch, drawn_rows: int, rare: Mapping[tuple[str, str], RareValues]
) -> Table:
    sample = caller.outputs(batch.rows)
    columns = list(other_columns(sample, caller.function))
    functions = {caller.function, GRAPH, *(named.function for named in columns)} - {""}
    sources = _trace_sources(caller, sample, columns, functions)
    by_default = batch.origins.get("", {})
    is_drawn = np.arange(len(batch.rows)) < drawn_rows

    features = [
        Feature(
            key=key,
            function=function,
            column=column,
            sources=sources[function][key] if function else frozenset([key]),
            shares=rare[function, key].shares(column) if (function, key) in rare else is_drawn / drawn_rows,
        )
        for key, function, column in columns
        if function or key not in by_default  # a default function's output hides the raw feature
    ]
    inputs_by_output = dict(sources.get(caller.function, {}))
    return Table(
        signature=caller.extractor.plan.candidate.signature,
        outputs=tuple(_outputs(batch, inputs_by_output, caller.extractor.predictor.features)),
        features=tuple(features),
        predicts_dict=isinstance(batch.extracts[constants.PREDICTIONS_KEY], Mapping),
        knows_inputs=bool(inputs_by_output),
        transform_sources=frozenset().union(*sources[GRAPH].values()),
        has_compiled_metrics=sample.model.is_keras,
    )


def _trace_sources(
    caller: _Caller, sample: SampleOutputs, columns: Sequence[NamedColumn], functions: set[str]
) -> Sources:
    """The usual few rows would not show that the model reads a feature that is nearly always 0. So more are tried."""
    samples = [sample, *(caller.outputs(sample.rows.take(rows)) for rows in telling_rows(columns, len(sample.rows)))]
    sources: Sources = {function: defaultdict(frozenset) for function in functions}
    for function in functions:
        for each in samples:
            for key, found in each.sources(function).items():
                sources[function][key] |= found
    return sources


def _outputs(
    batch: ExtractedBatch, inputs_by_output: Mapping[str, frozenset[str]], fed_features: set[str]
) -> Iterator[Output]:
    predictions = batch.extracts[constants.PREDICTIONS_KEY]
    by_name = predictions if isinstance(predictions, Mapping) else {next(iter(inputs_by_output), ""): predictions}
    for name, values in sorted(by_name.items()):
        column = to_column(values, len(batch.rows))
        if column.dense is not None and not column.is_string:
            yield Output(
                name=name,
                scores=column.dense,
                inputs=inputs_by_output.get(name, frozenset(fed_features)),
                class_names=pick_prediction(predictions, OutputKey("", ""), name).vocabulary,
            )
