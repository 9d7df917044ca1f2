"""Columns and their statistics. It uses numpy and Arrow only."""
