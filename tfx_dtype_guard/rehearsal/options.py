"""The options of a rehearsal: what the Trainer gets, and then those of a check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from tfx_dtype_guard.options import FrontEnd, Option, PathLike, declared_options, options_of

if TYPE_CHECKING:
    from tensorflow_metadata.proto.v0.schema_pb2 import Schema

DEFAULT_SECONDS = 300  # a large model takes minutes to build and export; a module that needs more is likely training


@dataclass(frozen=True, kw_only=True)
class TrainerOptions:
    """The arguments of `rehearse` that `check` doesn't have."""

    trainer_module: Annotated[
        PathLike | None, Option("The Trainer's `module_file`, which defines `run_fn`.", metavar="FILE")
    ] = None
    run_fn: Annotated[
        str | None, Option("The Trainer's `run_fn` by its import name, in place of `trainer_module`.", metavar="NAME")
    ] = None
    train_examples: Annotated[
        PathLike | Sequence[PathLike],
        Option("The Trainer's examples, in the same forms as `examples`.", plain_type=list, metavar="PATH"),
    ]
    trainer_schema: Annotated[
        "Schema | PathLike | None", Option("The Trainer's Schema. The default is `schema`.", metavar="PATH")
    ] = None
    base_model: Annotated[PathLike | None, Option("The model of a warm start.", metavar="PATH")] = None
    hyperparameters: Annotated[
        Mapping[str, Any] | PathLike | None,
        Option("A HyperParameters artifact's folder, or its JSON file.", metavar="PATH"),
    ] = None
    custom_config: Annotated[
        Mapping[str, Any] | str | None, Option("The Trainer's `custom_config`, as JSON.", metavar="JSON")
    ] = None
    rehearsal_seconds: Annotated[
        int, Option(f"How long the Trainer may run. The default is {DEFAULT_SECONDS}.", plain_type=int, metavar="N")
    ] = DEFAULT_SECONDS


def rehearsal_options(front_end: FrontEnd) -> list[Option]:
    """What the API or the command line offers."""
    of_check = [option for option in options_of(front_end) if option.name != "model"]
    return [*declared_options(TrainerOptions), *of_check]
