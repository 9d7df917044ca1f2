"""Runs a check: collects the evidence, judges it, searches for a fix and writes the report."""
