"""The TFX nodes. They unpack their inputs, call `check` and publish."""
