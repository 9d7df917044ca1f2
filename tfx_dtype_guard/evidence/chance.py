"""Where chance ends, for all code that weighs a statistic."""

STANDARD_ERRORS = 3  # chance goes beyond this about once in a thousand samples
MIN_TELLING_ROWS = 30  # fewer say nothing of the whole, and a fair model looks like chance on them
