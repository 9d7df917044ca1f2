"""Closer looks at the sample and at the export. Their cost doesn't grow with the rows."""
