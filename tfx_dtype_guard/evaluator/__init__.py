"""All that calls TFMA, or imitates what the Evaluator does with a config, a model and a batch."""
