"""Makes a Beam pipeline from the user's arguments."""

import contextlib
import io
from collections.abc import Sequence

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from tfx_dtype_guard.errors import UsageError

# Beam's own default tries to download a runner first.
LOCAL = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"


def pipeline(arguments: Sequence[str]) -> beam.Pipeline:
    """It runs in this process unless the arguments name a runner."""
    complaint = io.StringIO()
    try:
        with contextlib.redirect_stderr(complaint):
            options = PipelineOptions([f"--runner={LOCAL}", *arguments])
            options.get_all_options()  # Beam parses an option only when it is first used
            return beam.Pipeline(options=options)
    except SystemExit:  # argparse prints its complaint, and exits
        _, _, reason = complaint.getvalue().rpartition("error: ")
        raise UsageError(f"beam_pipeline_args: {reason.strip()}") from None
    except (ValueError, ImportError, RuntimeError) as error:
        raise UsageError(f"beam_pipeline_args: {error}") from None
