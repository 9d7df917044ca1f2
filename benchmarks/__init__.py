"""Times the guard beside the stock Evaluator."""
