"""Where no config will do, tries the copy of the model that SignatureGen would make, and offers it if it passes."""

import logging
import tempfile
from dataclasses import replace
from typing import TYPE_CHECKING

from tfx_dtype_guard.engine.bugs import BugCatcher
from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.engine.search import Judged, is_fault
from tfx_dtype_guard.engine.suggest import Advice, checked_on, suggest
from tfx_dtype_guard.engine.verdict import Verdict
from tfx_dtype_guard.rules import Severities
from tfx_dtype_guard.rules.core.export_advice import EXPORT_SNIPPET, MEND_SNIPPET
from tfx_dtype_guard.rules.core.label_edits import other_labels

if TYPE_CHECKING:
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

    from tfx_dtype_guard.engine.collect import Inspection

_log = logging.getLogger(__name__)

_ADD_NODE = "add SignatureGen, which needs no training"
_COMMAND_NOTE = "outside a pipeline, `tfx-dtype-guard mend` writes the mended model and its config"


def with_mended_copy(advice: Advice, config: "EvalConfig", inspection: "Inspection", severities: Severities) -> Advice:
    """`advice` is what the search among configs gave."""
    errors = [verdict for verdict in advice.verdicts if verdict.blocks]
    faults = errors or _list_faults(advice.verdicts)  # a warning that doubts the label counts where nothing blocks
    fault = next(filter(_calls_for_signature, faults), None)
    if fault is None or advice.remedy or inspection.evidence.transform_graph is None:
        return advice
    bugs = BugCatcher()
    with bugs.catching():
        helped = _try_copy(fault, config, inspection, severities)
        return advice._replace(verdicts=[helped if verdict is fault else verdict for verdict in advice.verdicts])
    return advice._replace(verdicts=[*advice.verdicts, *bugs.verdicts])


def _list_faults(verdicts: list[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if is_fault(verdict) and not verdict.waived]


def _calls_for_signature(verdict: Verdict) -> bool:
    problem = verdict.problem
    if problem.model == "baseline":
        return False
    if problem.snippet == EXPORT_SNIPPET or (problem.step == "function" and verdict.rule.code == "function-not-found"):
        return True
    if verdict.inputs is None or not (problem.edits or problem.step == "label"):
        return False
    return any(label.in_graph_only for label in other_labels(verdict.inputs))


def _try_copy(fault: Verdict, config: "EvalConfig", inspection: "Inspection", severities: Severities) -> Verdict:
    from tfx_dtype_guard.model_copy import CannotMend, write_mended_copy  # late: it imports TensorFlow

    request = inspection.extractor.request
    if not request.model or not request.transform_graph:
        return fault
    _log.info("Trying a mended copy of the model on the sample.")
    with tempfile.TemporaryDirectory(prefix="dtype-guard-copy-") as folder:
        try:
            write_mended_copy(request.model, request.transform_graph, folder)
        except CannotMend as refusal:
            return fault.with_notes(f"SignatureGen cannot mend this: {refusal}")
        on_copy = _look_at(folder, inspection)

        def trial(other_config: "EvalConfig") -> Judged:
            evidence = on_copy.trial(other_config)
            return Judged(evidence, judge(evidence, severities))

        verdicts = judge(on_copy.evidence, severities)
        left = _list_faults(verdicts)
        if not left:
            checked = checked_on(len(on_copy.sample.rows), untrained=request.untrained)
            return _offer(fault, f"{_ADD_NODE}  ({checked})")
        advice = suggest(config, verdicts, trial)

    if advice.remedy:
        return _offer(fault, f"{_ADD_NODE}, and {advice.remedy}")
    obstacle = advice.obstacle or f"it leaves `{left[0].rule.code}`"
    return fault.with_notes(f"the copy that SignatureGen makes was tried, and is not enough: {obstacle}")


def _look_at(copy: str, inspection: "Inspection") -> "Inspection":
    """The first look at the same rows, with the copy for the candidate model."""
    from tfx_dtype_guard.engine.collect import first_look
    from tfx_dtype_guard.evaluator.extractor import make_extractor
    from tfx_dtype_guard.evaluator.models import load_models

    original = inspection.extractor
    request = replace(original.request, model=copy)
    extractor = make_extractor(request, original.plan, load_models(request), original.decoder.kinds_by_folder)
    return first_look(extractor, inspection.sample.joined_by(inspection.result.witnesses)).with_label_candidates()


def _offer(fault: Verdict, remedy: str) -> Verdict:
    """The rule's own help stays, as the second choice."""
    problem = fault.problem
    own_help = (f"# Or {problem.help}", *problem.snippet)
    return fault.with_notes(_COMMAND_NOTE).with_help(remedy, (*MEND_SNIPPET, *own_help))
