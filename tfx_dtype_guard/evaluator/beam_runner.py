"""Makes a Beam pipeline from the user's arguments, runs it, and says why it failed."""

import contextlib
import re
from collections.abc import Iterator, Sequence

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from tfx_dtype_guard import trouble
from tfx_dtype_guard.errors import UsageError

# Beam's own default tries to download a runner first.
LOCAL = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"

# Of an exception in another process, only the text comes back.
_MARKED_BUG = re.compile(r"a bug of tfx-dtype-guard \((\w+ at [^)]+)\)")


def pipeline(arguments: Sequence[str]) -> beam.Pipeline:
    """It runs in this process unless the arguments name a runner."""
    try:
        options = PipelineOptions([f"--runner={LOCAL}", *arguments])
        options.get_all_options()  # Beam parses an option only when it is first used
        return beam.Pipeline(options=options)
    except SystemExit as argparse_exit:  # argparse exits while it handles its own error
        raise UsageError(f"beam_pipeline_args: {argparse_exit.__context__ or 'Beam refuses them'}") from None
    except (ValueError, ImportError, RuntimeError) as error:
        raise UsageError(f"beam_pipeline_args: {error}") from None


@contextlib.contextmanager
def marking_bugs() -> Iterator[None]:
    """For our code on a worker. `run` knows the mark, and Beam's log gets no data."""
    try:
        yield
    except Exception as error:
        if not trouble.is_bug(error):
            raise
        raise RuntimeError(f"a bug of tfx-dtype-guard ({trouble.describe_bug(error)})") from None


def run(job: beam.Pipeline) -> None:
    """Waits for its end. Raises WorkerBug for a marked bug, a storage error as itself, and otherwise JobError."""
    try:
        job.run().wait_until_finish()
    except Exception as error:  # each runner has errors of its own
        trouble.raise_if_no_verdict(error)
        if bug := _MARKED_BUG.search(str(error)):
            raise trouble.WorkerBug(bug[1]) from None
        raise trouble.JobError(f"the Beam job failed: {error}") from error
