"""HTML: one self-contained page, or a fragment for a notebook. report.html.jinja holds the layout."""

import re
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from tfx_dtype_guard.report import summary
from tfx_dtype_guard.report.stored import Report
from tfx_dtype_guard.words import clip

if TYPE_CHECKING:
    import jinja2

_MAX_FRAGMENT_BYTES = 199_000  # so that the whole page stays under the 200 KB that the docs promise
_ITEM_LIMITS = (40, 12, 4, 1)  # how many of each kind of item to show, tried in turn; the JSON file has them all
_MAX_PROSE_LENGTH = 600  # a message may quote a user's text, of any length

_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Dtype guard: {verdict}</title>
<style>body{{margin:0;background:#f6f7f9}}@media (prefers-color-scheme:dark){{body{{background:#14181f}}}}</style>
<body>
{fragment}
</body>
</html>
"""


def html(report: Report) -> str:
    """The report as a page that loads nothing else."""
    return _PAGE.format(verdict=summary.outcome(report), fragment=notebook(report))


def notebook(report: Report) -> str:
    """The report as a fragment, whose styles touch nothing outside it."""
    contents = {"report": report, "summary": summary, "diff": summary.config_diff(report)}
    for item_limit in _ITEM_LIMITS:
        fragment = _load_template().render(contents, item_limit=item_limit)
        if len(fragment.encode()) < _MAX_FRAGMENT_BYTES:
            break
    return fragment


@cache
def _load_template() -> "jinja2.Template":
    import jinja2  # late: `show` has no use for it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(prose=_mark_up_prose, clip=clip)
    return environment.get_template("report.html.jinja")


def _mark_up_prose(words: str) -> Markup:
    """Escapes a message, and sets its `names` as code."""
    escaped = str(escape(clip(words, _MAX_PROSE_LENGTH)))
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escaped))
