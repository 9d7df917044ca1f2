"""Writes a model and a config that pass together."""
