"""Turns a few keywords into all the parts of the evidence."""

from dataclasses import dataclass, field, replace
from typing import Any

from tests.unit.builder.columns import IDS, MISSING, ROWS, SCORES
from tests.unit.builder.pieces import FIRST_METRIC, RECORD_IDS, SERVING, as_column, first_rows, metric
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.export import ExportFiles, ExportRun
from tfx_dtype_guard.evidence.gate import Gate
from tfx_dtype_guard.evidence.models import ModelInfo, ModelType
from tfx_dtype_guard.evidence.output import PredictionLookup
from tfx_dtype_guard.evidence.plan import ModelPlan, OutputKey, Plan, Slice
from tfx_dtype_guard.evidence.replay import CrashCause, Replay
from tfx_dtype_guard.evidence.sample import SampleInfo, TransformGraphInfo
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.profiling.pairing import correlation, profile_output

FILES = ("examples/Split-eval/data.gz",)
FEATURES = frozenset({"bill_length", "island", "label", "query", "weight"})


@dataclass(frozen=True, kw_only=True)
class Setup:
    """The keywords of `evidence`."""

    # What the metrics get. For several outputs, give a dict by output name.
    labels: Any = field(default_factory=lambda: IDS)
    predictions: Any = field(default_factory=lambda: SCORES)  # None: the model gave none, so no metric ran
    weights: Any = None
    lookup: dict = field(default_factory=dict)  # fields of PredictionLookup

    # The config.
    metrics: tuple = ("SparseCategoricalAccuracy",)  # class names, metric(...) or compiled(...)
    thresholds: tuple = ()
    label_key: Any = "label"  # each key may be a dict by output name
    prediction_key: Any = ""
    weight_key: Any = "weight"  # counts only where there are weights

    # What happened.
    crash: str = ""  # what every metric raises
    crash_cause: CrashCause = CrashCause.UNKNOWN
    gives_nan: bool = False  # as every metric's result
    failures: dict = field(default_factory=dict)  # failure(...)
    other_labels: tuple = ()  # other_label(...), best first
    graph_outputs: tuple = ()  # of the TransformGraph
    complete: bool = True  # the scan covers every row
    baseline: dict | None = None  # adds a baseline model, with these keywords changed

    # Fields to change in the class that is named.
    plan: dict = field(default_factory=dict)  # Plan
    spec: dict = field(default_factory=dict)  # ModelPlan
    model: dict = field(default_factory=dict)  # ModelInfo
    examples: dict = field(default_factory=dict)  # ExamplesInfo
    scan: dict = field(default_factory=dict)  # Scan
    sample: dict = field(default_factory=dict)  # SampleInfo
    replay: dict = field(default_factory=dict)  # Replay
    export_files: dict = field(default_factory=dict)  # ExportFiles
    export_run: dict = field(default_factory=dict)  # ExportRun

    parts: dict = field(default_factory=dict)  # whole parts of Evidence, such as {"replay": None}
    config_only: bool = False  # the plan and no other part, as before training


def evidence(**keywords):
    """The evidence of a complete check of a healthy model, but for what the keywords change."""
    setup = Setup(**keywords)
    models = _models(setup)
    plan = _plan(setup, models)
    if setup.config_only:
        return Evidence(plan=plan)

    examples = ExamplesInfo(description="examples", files=FILES, features=FEATURES)
    built = Evidence(
        plan=plan,
        examples=replace(examples, **setup.examples),
        models={model.name: model.info() for model in models},
        scan=_scan(setup, models),
        sample=_sample(setup, models),
        export_files=ExportFiles(**setup.export_files),
        transform_graph=TransformGraphInfo(frozenset(setup.graph_outputs)),
        replay=_replay(setup, models, plan),
        export_run=ExportRun(rows=ROWS, **setup.export_run),
        targets=(),
        gate=Gate(rows=ROWS),
        label_candidates=dict.fromkeys(models[0].output_keys(), tuple(setup.other_labels)),
    )
    if not setup.graph_outputs:
        built = replace(built, transform_graph=None)
    return replace(built, **setup.parts)


@dataclass(frozen=True)
class _Model:
    """The candidate or the baseline, with the keywords that hold for it."""

    name: str
    setup: Setup

    def model_plan(self):
        setup = self.setup
        weight_key = "" if setup.weights is None else setup.weight_key
        plain = ModelPlan(
            name=self.name,
            role="baseline" if self.name == "baseline" else "candidate",
            path=("model_specs", 1 if self.name == "baseline" else 0),
            keys={"label": setup.label_key, "prediction": setup.prediction_key, "example_weight": weight_key},
        )
        return replace(plain, **setup.spec)

    def metrics(self):
        metrics = []
        for index, given in enumerate(self.setup.metrics):
            plain = metric(given) if isinstance(given, str) else given
            path = (*FIRST_METRIC[:-1], index) if plain.path == FIRST_METRIC else plain.path
            metrics.append(replace(plain, model=self.name, path=path, weighted=self.setup.weights is not None))
        return metrics

    def info(self):
        plain = ModelInfo(
            path=self.name or "model",
            type=ModelType.GENERIC,
            signatures={SERVING: ("output_0",)},
            predicts_with=SERVING,
            compiled_metrics=tuple(metric for metric in self.metrics() if metric.compiled),
        )
        return replace(plain, **self.setup.model)

    def output_keys(self):
        if self.setup.predictions is None:
            return []
        return list(dict.fromkeys(metric.output_key for metric in self.metrics()))

    def profile(self, key):
        weights = MISSING if self.setup.weights is None else self.setup.weights
        columns = [_column_of(key, values) for values in (self.setup.labels, self.setup.predictions, weights)]
        return replace(profile_output(*columns, RECORD_IDS), lookup=PredictionLookup(**self.setup.lookup))

    def correlation(self, key):
        return correlation(_column_of(key, self.setup.labels), _column_of(key, self.setup.predictions))


def _column_of(key: OutputKey, values):
    return as_column(values[key.output] if isinstance(values, dict) else values)


def _models(setup):
    if setup.baseline is None:
        return [_Model("", setup)]
    return [_Model("candidate", setup), _Model("baseline", replace(setup, **setup.baseline))]


def _plan(setup, models):
    metrics = [metric for model in models for metric in model.metrics() if not metric.compiled]
    thresholds = [
        replace(limit, model=models[0].name, name=limit.name or metrics[0].name) for limit in setup.thresholds
    ]
    plain = Plan(
        models=tuple(model.model_plan() for model in models),
        metrics=tuple(metrics),
        thresholds=tuple(thresholds),
        computed_slices=(Slice(),),
    )
    return replace(plain, **setup.plan)


def _scan(setup, models):
    plain = Scan(
        rows=ROWS,
        files=(0,) if setup.complete else (),
        failures=setup.failures,
        outputs={key: model.profile(key) for model in models for key in model.output_keys()},
        rows_in_slice={} if setup.predictions is None else {Slice(): first_rows(ROWS)},
    )
    return replace(plain, **setup.scan)


def _sample(setup, models):
    correlations = {key: model.correlation(key) for model in models for key in model.output_keys()}
    return replace(SampleInfo(rows=ROWS, correlations=correlations), **setup.sample)


def _replay(setup, models, plan):
    if setup.predictions is None:
        return None
    crashing = {metric: model.setup for model in models if model.setup.crash for metric in model.metrics()}
    plain = Replay(
        crashes={metric: of_model.crash for metric, of_model in crashing.items()},
        causes={metric: of_model.crash_cause for metric, of_model in crashing.items()},
        results={limit.key: 1.0 for limit in plan.thresholds},
        not_finite=frozenset(metric for model in models if model.setup.gives_nan for metric in model.metrics()),
    )
    return replace(plain, **setup.replay)
