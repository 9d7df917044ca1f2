"""The small things that the builder's keywords take. Each passes further keywords on to the class that it makes."""

import re
from dataclasses import replace

import numpy as np

from tests.unit.builder.columns import ROWS
from tfx_dtype_guard.evidence.counts import MAX_SAMPLES, RecordId, RowCount, RowSample
from tfx_dtype_guard.evidence.failure import RowFailure
from tfx_dtype_guard.evidence.plan import Metric, Slice, Threshold
from tfx_dtype_guard.evidence.requirements import requirements_of
from tfx_dtype_guard.evidence.sample import LabelCandidate
from tfx_dtype_guard.evidence.scales import scale_of
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.profile import profile

RECORD_IDS = np.array([(0, record) for record in range(1, ROWS + 1)])
FIRST_METRIC = ("metrics_specs", 0, "metrics", 0)
SERVING = "serving_default"

# A name that both libraries have means TFMA's class.
_KERAS_ONLY = re.compile(r"^Accuracy$|CategoricalAccuracy|Crossentropy|Hinge|IoU|RootMean")


def metric(class_name, **fields):
    """A metric of the config. The builder numbers it, and makes it weighted where there are weights."""
    plain = Metric(
        model="",
        output="",
        class_name=class_name,
        name=re.sub(r"(?<=[a-z])(?=[A-Z])", "_", class_name).lower(),
        requirements=requirements_of(class_name, fields.get("settings", {})),
        scale=scale_of(class_name),
        path=FIRST_METRIC,
        keras=bool(_KERAS_ONLY.search(class_name)),
    )
    return replace(plain, **fields)


def compiled(class_name, **fields):
    """A metric that is compiled into the Keras model."""
    return metric(class_name, path=(), keras=True, **fields)


def threshold(**fields):
    """A lower bound on the config's first metric, whose name the builder fills in."""
    plain = Threshold(key="result", name="", model="", output="", path=FIRST_METRIC, bounds={"lower_bound": 0.5})
    changed = replace(plain, **fields)
    holder = changed.path if changed.by_name else (*changed.path, "threshold")
    return replace(changed, places=((*holder, "change_threshold" if changed.change else "value_threshold"),))


def threshold_by_name(name, field="thresholds", **fields):
    """A lower bound in one of the MetricsSpec's maps."""
    return threshold(name=name, path=("metrics_specs", 0, field, name), **fields)


def slicing(*keys, sql=False, **values):
    """slicing("island") makes a slice of each island, and slicing(island="Dream") just one."""
    return Slice(keys, tuple(values.items()), sql, ("slicing_specs", 0))


def first_rows(rows):
    """A count of that many rows, at the start of the file."""
    records = range(1, min(rows, MAX_SAMPLES) + 1)
    return RowCount(rows, tuple(RowSample(RecordId(0, record)) for record in records))


def failure(kind, detail="", *, rows=2, function=SERVING, **fields):
    """The builder's `failures`, where the first rows fail in one way."""
    return {RowFailure(kind, detail, function=function, **fields): first_rows(rows)}


def other_label(key, values, *, function="", correlation=0.99, sources=(), **fields):
    """A column that the search for labels found: a raw feature, or an output of `function`."""
    return LabelCandidate(
        key=key,
        function=function,
        profile=label_profile(values),
        correlation=correlation,
        sources=frozenset(sources or [key]),
        **fields,
    )


def label_profile(values):
    return profile(as_column(values), RECORD_IDS, "label")


def as_column(values):
    if isinstance(values, np.ndarray):
        return Column(values[:, None] if values.ndim == 1 else values)
    cells = [cell for row in values for cell in row]
    return Column(np.array(cells), np.array([len(row) for row in values]))
