"""One self-contained HTML page."""

import re
from functools import cache
from typing import Any

from tfx_dtype_guard.report.plain import config_diff, totals, verdict
from tfx_dtype_guard.report.stored import Report
from tfx_dtype_guard.words import clip

MAX_BYTES = 200_000


@cache
def _template() -> Any:
    import jinja2  # late: `show` and `--help` have no use for it
    from markupsafe import Markup, escape

    def prose(words: str) -> Markup:
        return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(clip(words, 600)))))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(prose=prose, clip=clip)
    return environment.get_template("report.html.jinja")


def notebook(report: Report) -> str:
    """The report as a fragment, whose styles touch nothing outside it."""
    for most in (40, 12, 4, 1):  # of each kind of item; the JSON file has them all
        fragment = _template().render(
            report=report, verdict=verdict(report), totals=totals(report), diff=config_diff(report), most=most
        )
        if len(fragment.encode()) < MAX_BYTES - 1000:
            break
    return fragment


def html(report: Report) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>Dtype guard: {verdict(report)}</title>\n<body "
        f'style="margin:0;background:#f6f7f9">\n{notebook(report)}\n</body>\n</html>\n'
    )
