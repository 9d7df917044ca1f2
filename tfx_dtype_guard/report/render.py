"""Report -> text, HTML, Markdown and JUnit XML. Users' names and labels stay text in each."""

from tfx_dtype_guard.report.junit import junit
from tfx_dtype_guard.report.page import html, notebook
from tfx_dtype_guard.report.plain import markdown, text

__all__ = ["html", "junit", "markdown", "notebook", "text"]
