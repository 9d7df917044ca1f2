"""Builds Evidence from small arrays, through the real profiling code.

    evidence()                                            # a healthy three-class model, which gets no finding
    evidence(labels=IDS + 1)                              # the same with one-based labels
    evidence(metrics=["AUC"], labels=BITS, predictions=SIGMOID)

`Setup` lists the keywords. `columns.py` has the arrays, and `pieces.py` makes metrics, thresholds and failures.
"""

from tests.unit.builder.assemble import Setup, evidence

__all__ = ["Setup", "evidence"]
