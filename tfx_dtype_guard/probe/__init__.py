"""Reads models and examples as the Evaluator would, and returns Evidence."""
