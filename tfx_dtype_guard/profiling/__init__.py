"""Columns and their statistics. It uses numpy and Arrow only.

Every batch of the scan passes through here, so nothing may run Python for each row.

To add a statistic:
- a property of a row's values: add a ValueFlag in `evidence/profile.py`, and count it in `flags.py`;
- another statistic of one column: add a field to Profile and to its `__add__`, and compute it in `profile.py`;
- one that takes labels and predictions together: add a field to OutputProfile and to its `__add__`, in
  `evidence/output.py`, and compute it in `pair_statistics.py`.
"""
