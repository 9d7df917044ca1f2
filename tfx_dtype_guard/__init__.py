"""Stops a TFX pipeline whose labels and predictions don't fit, before the Evaluator runs."""

import importlib
from typing import TYPE_CHECKING, Any

from tfx_dtype_guard.version import __version__

if TYPE_CHECKING:
    from tfx_dtype_guard.api import check
    from tfx_dtype_guard.errors import Blocked, UsageError
    from tfx_dtype_guard.mending.mend import mend
    from tfx_dtype_guard.pipeline.artifact import ValidationResult
    from tfx_dtype_guard.pipeline.gate import DtypeGate
    from tfx_dtype_guard.pipeline.guard import DtypeGuard
    from tfx_dtype_guard.pipeline.kubeflow import kubeflow_config
    from tfx_dtype_guard.pipeline.signature_gen import SignatureGen
    from tfx_dtype_guard.pipeline.wiring import guarded
    from tfx_dtype_guard.rehearsal.api import rehearse
    from tfx_dtype_guard.report import Finding, Report
    from tfx_dtype_guard.report.folder import load_report, require_pass

__all__ = [
    "Blocked",
    "DtypeGate",
    "DtypeGuard",
    "Finding",
    "Report",
    "SignatureGen",
    "UsageError",
    "ValidationResult",
    "__version__",
    "check",
    "guarded",
    "kubeflow_config",
    "load_report",
    "mend",
    "rehearse",
    "require_pass",
]

# Imported on first use: TensorFlow and TFX take many seconds to load.
_HOMES = {
    "Blocked": "errors",
    "DtypeGate": "pipeline.gate",
    "DtypeGuard": "pipeline.guard",
    "Finding": "report",
    "Report": "report",
    "SignatureGen": "pipeline.signature_gen",
    "UsageError": "errors",
    "ValidationResult": "pipeline.artifact",
    "check": "api",
    "guarded": "pipeline.wiring",
    "kubeflow_config": "pipeline.kubeflow",
    "load_report": "report.folder",
    "mend": "mending.mend",
    "rehearse": "rehearsal.api",
    "require_pass": "report.folder",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
