"""What was seen: frozen data that the engine collects and the rules read."""

from dataclasses import dataclass, field
from enum import Enum

from tfx_dtype_guard.evidence.draft import DraftDoubts
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.export import ExportFiles, ExportRun, TargetRuns
from tfx_dtype_guard.evidence.gate import Gate
from tfx_dtype_guard.evidence.models import Models
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.evidence.sample import LabelCandidates, SampleInfo, TransformGraphInfo
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.evidence.trainer import TrainerFailure


class Part(Enum):
    """The parts of the evidence. Each is the attribute of `Evidence` with its name in lower case.

    The value is for the report, which says what a rule lacked where it could not run.
    """

    PLAN = "the config"
    EXAMPLES = "the examples"
    MODELS = "the models"
    SCAN = "labels and predictions"
    FULL_SCAN = "a scan of every example"
    ALL_PREDICTIONS = "a prediction for every example"
    SAMPLE = "a sample"
    REPLAY = "a run of the metrics"
    TRANSFORM_GRAPH = "the TransformGraph"
    LABEL_CANDIDATES = "a search for other labels"
    EXPORT_FILES = "the export's files"
    EXPORT_RUN = "a run of the export"
    TARGETS = "a conversion for the targets"
    GATE = "a trial of the thresholds"
    TRAINER_FAILURES = "a rehearsal"
    DRAFT = "a drafted config"
    MISHAPS = "the surroundings"
    BUGS = "the other rules"


@dataclass(frozen=True)
class Bug:
    """An exception of ours."""

    rule: str  # the code of the rule that raised it, if one did
    error: str  # its type and place; its text could hold data


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """All that a check has seen so far. A part is None until it has been collected, and may never be."""

    # From the config alone. Before training, `guarded` has no more than this.
    plan: Plan
    # From the first look, which loads the models and calls them on the sample.
    examples: ExamplesInfo | None = None
    models: Models | None = None
    scan: Scan | None = None  # of the sample; the Beam job replaces it with that of all the files
    sample: SampleInfo | None = None
    export_files: ExportFiles | None = None
    transform_graph: TransformGraphInfo | None = None  # if one was given
    replay: Replay | None = None  # if the models gave predictions
    export_run: ExportRun | None = None  # if the candidate model ran
    targets: TargetRuns | None = None  # likewise
    # From the search for other labels, which is worth its time only where something looks wrong.
    label_candidates: LabelCandidates | None = None
    # From the trial of the thresholds, where there are some and nothing blocks.
    gate: Gate | None = None
    # From a rehearsal that gave no model.
    trainer_failures: tuple[TrainerFailure, ...] = ()
    # From `mend`, where it was given no config.
    draft: DraftDoubts = field(default_factory=DraftDoubts)
    # From judging.
    bugs: tuple[Bug, ...] = ()
    # From a node that may not raise: what kept its check from running.
    mishaps: tuple[str, ...] = ()

    @property
    def full_scan(self) -> Scan | None:
        """The scan, if it covers every row. Only this can show that something is true of all rows, or of none."""
        if self.scan is None or self.examples is None:
            return None
        return self.scan if self.scan.covers(len(self.examples.files)) else None

    @property
    def all_predictions(self) -> Scan | None:
        """The full scan, if the models were called on every row of it."""
        scan = self.full_scan
        return scan if scan and scan.predicted is None else None

    @property
    def untrained(self) -> bool:
        """Whether the candidate model is. A baseline beside it never is."""
        return any(model.untrained for model in (self.models or {}).values())

    def part(self, part: Part) -> object:
        return getattr(self, part.name.lower())
