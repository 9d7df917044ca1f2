"""What the engine is asked to do."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from tfx_dtype_guard.evidence.plan import InputFault
from tfx_dtype_guard.options import Settings

Payload = Literal["example", "sequence_example", "parquet"]


@dataclass(frozen=True, kw_only=True)
class CheckRequest(Settings):
    """A check's verified options: its inputs as they were found, and every field of Settings.

    It can travel to a Beam worker once `progress` is None.
    """

    examples: str  # as the user named them, for messages
    files: tuple[str, ...]
    config: bytes  # a serialized EvalConfig
    absent_splits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # each with the splits that are there
    empty_splits: tuple[str, ...] = ()  # the folders of wanted splits that have no file
    input_faults: tuple[InputFault, ...] = ()
    payload: Payload = "example"
    model: str | None = None  # the SavedModel's own folder
    baseline_model: str | None = None
    transform_graph: str | None = None
    schema: bytes | None = None  # a serialized Schema
    module_file: str | None = None
    proto_paths: Mapping[str, str] = field(default_factory=dict)  # of the config and the schema, where they were files
    untrained: bool = False  # `model` is a rehearsal's, so its predictions have the right form and mean nothing
    token: str = field(default_factory=lambda: os.urandom(8).hex())  # tells a worker which models it has loaded

    # The settings that a caller may give in several forms have one form here.
    severities: Mapping[str, str] = field(default_factory=dict)
    targets: Mapping[str, str] = field(default_factory=dict)
    beam_pipeline_args: tuple[str, ...] = ()
    output: str | None = None

    @property
    def spares_models(self) -> bool:
        """Whether it is enough to call them on some of the examples."""
        return self.untrained or self.max_predictions is not None

    @property
    def named_inputs(self) -> dict[str, str]:
        """For the report: where each input is, by its argument's name."""
        files = self.files[0] if self.files else "none"
        if len(self.files) > 1:
            files += f" and {len(self.files) - 1:,} more"
        inputs = {
            "examples": self.examples,
            "files": files,
            "model": self.model,
            "baseline_model": self.baseline_model,
            "transform_graph": self.transform_graph,
            "module_file": self.module_file,
            "module_path": self.module_path,
            **self.proto_paths,
        }
        return {name: os.fspath(path) for name, path in inputs.items() if path}
