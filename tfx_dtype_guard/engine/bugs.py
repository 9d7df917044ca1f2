"""Turns an exception of ours into a `guard-bug` finding, in a report that blocks."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from tfx_dtype_guard import trouble
from tfx_dtype_guard.engine.verdict import Verdict, weigh
from tfx_dtype_guard.evidence import Bug, Evidence
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.report import Finding, Report
from tfx_dtype_guard.rules import RULES
from tfx_dtype_guard.version import __version__
from tfx_dtype_guard.words import now


@dataclass
class BugCatcher:
    """Collects the bugs of one check. All other trouble raises."""

    user_progress: Callable[[int], None] | None = None
    verdicts: list[Verdict] = field(default_factory=list)
    _progress_error: BaseException | None = None

    def progress(self, rows: int) -> None:
        """Calls the user's callback. What that raises is kept, since Beam would hand back another exception."""
        try:
            if self.user_progress:
                self.user_progress(rows)
        except BaseException as error:
            self._progress_error = error
            if isinstance(error, Exception):  # which Beam's log would call a bug of ours
                raise trouble.JobError("the `progress` callback raised") from None
            raise

    @contextlib.contextmanager
    def catching(self) -> Iterator[None]:
        """A bug ends the block, and the check goes on after it."""
        try:
            yield
        except Exception as error:
            if self._progress_error:
                raise self._progress_error from None
            trouble.raise_if_interrupted(error)
            if not trouble.is_bug(error):
                raise
            self._note(Bug(rule="", error=trouble.describe_bug(error)))

    def _note(self, bug: Bug) -> None:
        rule = RULES["guard-bug"]
        (hit,) = rule.apply(Evidence(plan=Plan(), bugs=(bug,)), ())
        if all(verdict.problem.headline != hit.problem.headline for verdict in self.verdicts):
            self.verdicts.append(weigh(rule, hit, {}))

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(verdict.finding() for verdict in self.verdicts)

    def bare_report(self, inputs: dict[str, str], started: float, *, rehearsal: bool = False) -> Report:
        """The bugs alone, for a check whose own report could not be made."""
        return Report(
            passed=False,
            examples_checked=0,
            scan_complete=False,
            findings=self.findings,
            versions={"tfx-dtype-guard": __version__},
            seconds=round(time.perf_counter() - started, 3),
            inputs=inputs,
            checked_at=now(),
            rehearsal=rehearsal,
        )
