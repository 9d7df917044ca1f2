"""Rules on the examples: their files, features, labels, weights and slices."""
