"""Rules on whether labels and predictions fit each other, and the metric."""
