"""One metric with the labels and predictions that it gets, and the edits that would change them."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from tfx_dtype_guard.evidence import Evidence, LabelCandidate, ModelInfo
from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.plan import Metric, ModelPlan, spelled
from tfx_dtype_guard.evidence.profile import Profile, Shape, ValueFlag
from tfx_dtype_guard.evidence.requirements import MetricRequirements, Pairing
from tfx_dtype_guard.report import Severity
from tfx_dtype_guard.rules.base import Change, Edit, setting, share
from tfx_dtype_guard.words import batch_shape, nearest

RARE = 0.01
_STRONG = 0.8  # agreement that makes a column the label, whatever its name


def _squeezed(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)


def typed(profile: Profile) -> str:
    shape = profile.shape if len(profile.shapes) == 1 else (None,)
    return f"{profile.dtype:<7} {batch_shape(shape)}"


@dataclass(frozen=True)
class MetricInputs:
    ev: Evidence
    metric: Metric

    @property
    def name(self) -> str:
        return self.metric.class_name

    @property
    def requirements(self) -> MetricRequirements:
        return self.metric.requirements or MetricRequirements(Pairing.NO_LABEL)

    @property
    def model(self) -> ModelPlan:
        return self.ev.plan.model(self.metric.model)

    @property
    def loaded(self) -> ModelInfo:
        return self.ev.models.get(self.metric.model, ModelInfo())

    @property
    def pair(self) -> OutputProfile:
        return self.ev.scan.outputs.get(self.metric.output_key, OutputProfile())

    @property
    def scored(self) -> OutputProfile:
        """A weight of 0 hides a row from a weighted metric, unless that crashes on it all the same."""
        return self.pair.unmasked if self.pair.unmasked and self.metric.weighted and not self.crashes else self.pair

    @property
    def incidental(self) -> bool:
        """A metric that came along with the model, and that nothing depends on."""
        return self.metric.compiled and self.metric.name != "loss" and not (self.thresholded or self.crashes)

    @property
    def label(self) -> Profile:
        return self.pair.label

    @property
    def prediction(self) -> Profile:
        return self.pair.prediction

    @property
    def key(self) -> str:
        return self.model.key("label", self.metric.output)

    @property
    def classes(self) -> int:
        return self.prediction.width

    @property
    def crashes(self) -> bool:
        return self.metric in self.ev.replay.crashes

    @property
    def reads_label(self) -> bool:
        return self.requirements.pairing != Pairing.NO_LABEL or (self.metric.requirements is None and self.crashes)

    @property
    def thresholded(self) -> bool:
        metric = self.metric
        mine = [t for t in self.ev.plan.thresholds if (t.model, t.output) == (metric.model, metric.output)]
        return any(t.by_name and t.name == metric.name if metric.compiled else t.path == metric.path for t in mine)

    @property
    def label_is_patchy(self) -> bool:
        """What TFMA does with a label that only some rows lack depends on how they fall into batches."""
        return bool(self.label and self.label[ValueFlag.MISSING])

    @property
    def has_strings(self) -> bool:
        """Digits pass for class ids in some metrics."""
        return self.label.is_string and bool(self.label[ValueFlag.TEXT] or self.crashes or self.metric.class_ids)

    @property
    def fit(self) -> Literal["same", "ids", "other", "unknown"]:
        """Whether a row's label has its prediction's shape, or one id for each vector of scores."""
        label, prediction = self.label, self.prediction
        if self.has_strings or prediction.is_string or len(label.shapes) != 1 or not prediction:
            return "unknown"
        if self.requirements.pairing in (Pairing.NO_LABEL, Pairing.ANY_SHAPE, Pairing.EXACT) or (
            label[ValueFlag.MISSING] and self.crashes
        ):
            return "unknown"
        # TFMA's own metrics flatten both sides, and so need only the sizes to agree.
        alike: Callable[[Shape], Any] = _squeezed if self.crashes or self.metric.keras else math.prod
        if alike(label.shape) == alike(prediction.shape):
            return "same"
        if self.crashes and not self.metric.keras and math.prod(label.shape) > 1 and label.width > 1:
            return "other"
        return "ids" if alike(label.shape) == alike(prediction.shape[:-1]) else "other"

    @property
    def takes_ids(self) -> bool:
        """Whether the labels are class ids, and the metric reads them as such."""
        encodes = self.requirements.pairing == Pairing.CELLS and (
            self.metric.one_class_at_a_time or self.metric.aggregated
        )
        return self.fit == "ids" and (
            self.requirements.pairing in (Pairing.FLATTENED, Pairing.CLASS_ID, Pairing.CLASS_ID_OR_VECTOR) or encodes
        )

    @property
    def fits(self) -> bool:
        one_score = self.classes == 1 or self.metric.one_class_at_a_time
        if self.requirements.pairing in (Pairing.CLASS_ID, Pairing.ONE_HOT, Pairing.CLASS_ID_OR_VECTOR) and one_score:
            return False
        return self.takes_ids or (self.fit == "same" and self.requirements.pairing != Pairing.CLASS_ID)

    def block_if(self, condition: object) -> Severity:
        return "error" if condition or self.crashes else "warning"

    def rare(self, tally: RowCount) -> bool:
        return tally.rows < RARE * self.ev.scan.rows

    def label_fact(self, tally: RowCount | None = None) -> str:
        function = self.loaded.transformed.get(self.key)
        origin = f"from `{function}`" if function else "raw feature"
        if tally:
            return f"{typed(self.label)}  {origin}, {share(self.ev, tally)}, such as {tally.samples[0][1]}"
        values = f", {self.label.low:g} to {self.label.high:g}" if self.label.low < math.inf else ""
        return f"{typed(self.label)}  {origin}{values}"

    def facts(self) -> dict[str, str]:
        facts = {"config": spelled(self.metric.path) or f"`{self.metric.name}` is compiled into the model"}
        if self.label:
            facts["label"] = self.label_fact()
        if self.prediction:
            parts = [
                self.loaded.predicts_with or "stored",
                *filter(None, [self.metric.output, self.pair.lookup.chosen]),
            ]
            seen = self.prediction
            values = f", {seen.low:.3g} to {seen.high:.3g}" if seen.low < math.inf and not seen.is_string else ""
            facts["prediction"] = f"{typed(seen)}  {' / '.join(parts)}{values}"
        return facts

    def label_config(self) -> dict[str, str]:
        return {"config": spelled(self.model.key_path("label", self.metric.output))}

    @property
    def options(self) -> list[LabelCandidate]:
        """The other columns that could be the label, best first."""
        found = self.ev.options.get(self.metric.output_key, ())
        current = (self.key, self.loaded.transformed.get(self.key, "")) if self.label else None
        return [
            option
            for option in found
            if (option.key, option.function) != current
            and not option.profile.is_string
            and (option.key == self.key or self.key in option.sources or not option.is_input)
            # A stranger that agrees is the label only if it holds classes: numbers may be some model's stored scores.
            and (self._related(option) or (option.correlation > _STRONG and not option.profile[ValueFlag.FRACTIONAL]))
        ]

    def _related(self, option: LabelCandidate) -> bool:
        """Made from the configured label, or named like it."""
        made_from = option.sources & {self.key, *self.ev.label_sources.get(self.key, ())}
        shorter, longer = sorted((self.key, option.key), key=len)
        return self.belongs_to_an_output(option) or bool(
            made_from or nearest(self.key, [option.key]) or (shorter and shorter in longer.split("_"))
        )

    def belongs_to_an_output(self, option: LabelCandidate) -> bool:
        output = self.metric.output
        return bool(output) and (option.key in self.model.all_keys("label") or option.key in (output, f"{output}_xf"))

    def option_notes(self) -> tuple[str, ...]:
        notes = []
        for option in self.options[:2]:
            # Values are shown only where they come from the label.
            is_label = option.key == self.key or self.key in option.sources
            values = f", {option.profile.low:g} to {option.profile.high:g}" if is_label else ""
            seen = f"({option.profile.dtype} {batch_shape(option.profile.shape)}{values})"
            if option.in_graph_only:
                notes.append(f"the TransformGraph makes `{option.key}` {seen}, but no function of the model returns it")
            elif option.function:
                unused = (
                    "" if option.function in self.loaded.transformed.values() else ", but the config never calls it"
                )
                notes.append(f"`{option.function}` returns `{option.key}` {seen}{unused}")
            else:
                notes.append(f"the examples have `{option.key}` {seen}")
        return tuple(notes)

    def label_edits(self) -> tuple[Edit, ...]:
        return tuple(self._relabel(option) for option in self.options if not option.in_graph_only)[:4]

    def _relabel(self, option: LabelCandidate) -> Edit:
        edits = [self._label_setting(option.key)] if option.key != self.key else []
        if option.function and self.loaded.transformed.get(option.key) != option.function:
            called = [
                name
                for name in self.model.functions or dict.fromkeys(self.loaded.transformed.values())
                if not self._outputs_of(name) <= set(self.loaded.signatures.get(option.function, ()))
            ]
            edits.append(setting((*self.model.path, "preprocessing_function_names"), [*called, option.function]))
        says = "set " + " and ".join(edit.says.removeprefix("set ") for edit in edits)
        return Edit(
            says,
            tuple(change for edit in edits for change in edit.changes),
            option.key != self.key,
            not self._related(option),
        )

    def _label_setting(self, key: str) -> Edit:
        """A `label_key` that several outputs share becomes `label_keys`, so that the others keep theirs."""
        path = self.model.key_path("label", self.metric.output)
        outputs = sorted({metric.output for metric in self.ev.metrics} - {""})
        if path[-1] != "label_key" or len(outputs) < 2:
            return setting(path, key)
        keys = {output: key if output == self.metric.output else self.key for output in outputs}
        edit = setting((*self.model.path, "label_keys"), {output: each for output, each in keys.items() if each})
        return replace(edit, changes=(*edit.changes, Change(path)))

    def _outputs_of(self, function: str) -> set[str]:
        return {key for key, origin in self.loaded.transformed.items() if origin == function}

    def prediction_edits(self) -> tuple[Edit, ...]:
        """Edits that pick another entry of a dict prediction, or another signature."""
        if self.pair.lookup.chosen:
            path, others = (
                self.model.key_path("prediction", ""),
                set(self.pair.lookup.offered) - {self.pair.lookup.chosen},
            )
        else:
            path = (*self.model.path, "signature_name")
            others = set(self.loaded.other_predictors(self.model))
        return tuple(setting(path, name, guess=True) for name in sorted(others)[:4])

    def instead(self, *class_names: str) -> tuple[Edit, ...]:
        """Edits that put another class in this metric's place."""
        path = self.metric.path
        return tuple(
            Edit(f"use {name} for {self.name}", (Change((*path, "class_name"), name), Change((*path, "module"))))
            for name in filter(None, class_names)
            if path
        )

    def with_setting(self, name: str, value: Any) -> tuple[Edit, ...]:
        change = Change((*self.metric.path, "config"), json.dumps({**self.metric.settings, name: value}))
        return (
            (Edit(f"set {name}={json.dumps(value)} in the config of {self.name}", (change,)),)
            if self.metric.path
            else ()
        )
