"""Finds the files of examples, reads them in batches, and decodes their features."""
