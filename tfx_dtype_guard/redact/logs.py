"""Keeps out of the log what Beam and TFMA write while they run on the examples for us."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path

# A logger's filter sees only what is written to that very logger. "" is the root.
_LOGGERS = ("", "absl", "tensorflow", "apache_beam.runners.common")
_PACKAGES = frozenset({"apache_beam", "tensorflow_model_analysis"})


@contextlib.contextmanager
def muting_libraries() -> Iterator[None]:
    """They log each error whole, and TFMA also logs features. We report the error ourselves, without its data."""

    def is_from_elsewhere(record: logging.LogRecord) -> bool:  # each block has its own, so threads can overlap
        return _PACKAGES.isdisjoint(Path(record.pathname).parts)

    loggers = [logging.getLogger(name) for name in _LOGGERS]
    for logger in loggers:
        logger.addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_from_elsewhere)
