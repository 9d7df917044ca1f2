"""Rules on the EvalConfig."""
