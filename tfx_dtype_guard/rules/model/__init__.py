"""Rules on the model: loading it, calling it, what it predicts, and its export."""
