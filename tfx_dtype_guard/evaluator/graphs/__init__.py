"""Reads TensorFlow's graphs without running them."""
