"""Makes a Beam pipeline from the user's arguments, runs it, and says why it failed."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence

import apache_beam as beam
import joblib
from apache_beam.options.pipeline_options import (
    DirectOptions,
    PipelineOptions,
    PortableOptions,
    SetupOptions,
    StandardOptions,
)
from apache_beam.runners import create_runner
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from tfx_dtype_guard import files, own_wheel, trouble
from tfx_dtype_guard.errors import UsageError

# In place of Beam's default, DirectRunner, which tries to download another runner first.
LOCAL = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"

_LOCAL_RUNNERS = ("fnapi", "switchingdirect", "bundlebaseddirect", "testdirect", "interactive")
_THIS_PROCESS = "LOOPBACK"  # as `--environment_type`, it has any runner call back for the work to be done here
_WORKERS_OF_A_CLUSTER = 32  # a guess, since a cluster grows with the work

# Of an exception in another process, only the text comes back.
_MARKED_BUG = re.compile(r"a bug of tfx-dtype-guard \((\w+ at [^)]+)\)")


def pipeline(arguments: Sequence[str]) -> beam.Pipeline:
    """It runs in this process unless the arguments name a runner."""
    with _blaming_arguments():
        return beam.Pipeline(options=_parse(arguments))


def verify_arguments(arguments: Sequence[str]) -> None:
    """Raises UsageError for an option or a runner that Beam refuses. It calls no runner's service."""
    with _blaming_arguments():
        create_runner(_parse(arguments).view_as(StandardOptions).runner)


def pipeline_from(make: Callable[[], beam.Pipeline]) -> beam.Pipeline:
    """Calls the user's `make_beam_pipeline_fn`, whose failure is no verdict."""
    try:
        job = make()
    except Exception as error:
        raise trouble.JobError(f"make_beam_pipeline_fn failed: {error}") from error
    if not isinstance(job, beam.Pipeline):
        raise UsageError(f"make_beam_pipeline_fn: expected it to return a Beam Pipeline, not {type(job).__name__}")
    return job


def _parse(arguments: Sequence[str]) -> PipelineOptions:
    options = PipelineOptions(list(arguments))
    options.get_all_options()  # Beam parses an option only when it is first used
    standard = options.view_as(StandardOptions)
    if _shorten(standard.runner or "direct") == "direct":
        standard.runner = LOCAL
    return options


@contextlib.contextmanager
def _blaming_arguments() -> Iterator[None]:
    try:
        yield
    except SystemExit as argparse_exit:  # argparse exits while it handles its own error
        raise UsageError(f"beam_pipeline_args: {argparse_exit.__context__ or 'Beam refuses them'}") from None
    except (ValueError, ImportError, RuntimeError) as error:
        raise UsageError(f"beam_pipeline_args: {error}") from None


def _shorten(runner: str) -> str:
    """Beam takes a runner's full path or its name, in any case, and with or without the word Runner."""
    return runner.rpartition(".")[2].lower().removesuffix("runner")


def asks_for_remote_workers(arguments: Sequence[str]) -> bool:
    """What `has_remote_workers` would say of their pipeline. Making one may already call the runner's service."""
    with _blaming_arguments():
        options = _parse(arguments)
    return _are_workers_remote(options.view_as(StandardOptions).runner, options)


def has_remote_workers(job: beam.Pipeline) -> bool:
    """Whether its workers may lack this process's packages and files."""
    return _are_workers_remote(type(job.runner).__name__, job.options)


def count_workers(job: beam.Pipeline) -> int:
    """How many units it may work on at once. Only the local runner's options tell."""
    if not isinstance(job.runner, FnApiRunner):
        return _WORKERS_OF_A_CLUSTER
    return job.options.view_as(DirectOptions).direct_num_workers or joblib.cpu_count()  # 0 stands for one on each core


def _are_workers_remote(runner: str, options: PipelineOptions) -> bool:
    environment = options.view_as(PortableOptions).environment_type
    if _shorten(runner) == "prism":
        return environment not in (None, _THIS_PROCESS)
    return _shorten(runner) not in _LOCAL_RUNNERS and environment != _THIS_PROCESS


def ship_package(job: beam.Pipeline, folder: str) -> None:
    """Has the job stage this package, after the user's own. The local `folder` must last until the job has started."""
    wheel = files.join(folder, own_wheel.file_name())
    own_wheel.write(wheel)
    setup = job.options.view_as(SetupOptions)
    setup.extra_packages = [*(setup.extra_packages or ()), wheel]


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
