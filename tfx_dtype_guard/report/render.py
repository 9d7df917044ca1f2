"""Report -> text, HTML, Markdown and JUnit XML. Users' names and labels stay text in each."""

from tfx_dtype_guard.report.html import html, notebook
from tfx_dtype_guard.report.junit import junit
from tfx_dtype_guard.report.markdown import markdown
from tfx_dtype_guard.report.text import text

__all__ = ["html", "junit", "markdown", "notebook", "text"]
