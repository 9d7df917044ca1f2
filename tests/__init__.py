"""Sets TensorFlow's environment here, since this runs before any test, helper or script in the package."""

import os

os.environ["TF_USE_LEGACY_KERAS"] = "1"  # before TensorFlow loads: the Evaluator then loads Keras 2 exports as Keras
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
