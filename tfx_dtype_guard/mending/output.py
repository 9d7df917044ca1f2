"""The folder that `mend` writes to. The config comes last, so a folder without one holds no finished result."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tfx_dtype_guard import files
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.options import Options, is_path
from tfx_dtype_guard.output_place import verify_output_place

CONFIG = "eval_config.pbtxt"
MODEL = "model"


@dataclass(frozen=True)
class MendOutput:
    """The paths of the mended pair."""

    config: str
    model: str  # a Model artifact's folder

    @classmethod
    def reserve(cls, options: Options) -> "MendOutput":
        """Raises UsageError unless both paths are free. Even an earlier result stays: the user may have edited it."""
        if not is_path(options.output):
            raise UsageError(f"output: expected a folder's path, not {options.output!r}")
        folder = os.fspath(options.output)
        verify_output_place(options, written=(CONFIG, MODEL))
        _require_folder(folder)
        output = cls(config=files.join(folder, CONFIG), model=files.join(folder, MODEL))
        _require_free(output.config)
        _require_free(output.model)
        return output

    @property
    def has_model(self) -> bool:
        return files.exists(self.model)

    @contextlib.contextmanager
    def writing_model(self, model: str, saved_model: str, transform_graph: str) -> Iterator[None]:
        """Writes the copy, and removes it again unless the block writes the config."""
        import tensorflow as tf

        from tfx_dtype_guard.model_copy import write_mended_artifact

        _require_free(self.model)  # something may have come while the check ran
        try:
            write_mended_artifact(model, saved_model, transform_graph, self.model)
            yield
        finally:
            if self.has_model and not files.exists(self.config):
                tf.io.gfile.rmtree(self.model)

    def write_config(self, text: str) -> None:
        _require_free(self.config)
        files.write(self.config, text.encode())


def _require_folder(folder: str) -> None:
    """It need not exist yet, but no file may stand in its way."""
    if files.exists(folder) and not files.is_dir(folder):
        raise UsageError(f"output: expected a folder, but {folder} is a file")
    if file := next(filter(Path.is_file, Path(folder).parents), None):
        raise UsageError(f"output: {folder} cannot be made, since {file} is a file")


def _require_free(path: str) -> None:
    if files.exists(path) or files.is_broken_link(path):
        raise UsageError(f"output: {path} is there already, and mend overwrites nothing; name another folder")
