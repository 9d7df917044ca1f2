"""`tfx-dtype-guard explain`."""

import click


@click.command("explain")
@click.argument("code")
def command(code: str) -> None:
    """Says what a rule finds, and why it matters."""
    from tfx_dtype_guard.rules import RULES

    rule = RULES.named(code)
    fixed = "" if rule.waivable else "; cannot be lowered"
    click.echo(f"{rule.code} ({rule.severity}{fixed})\n\n{rule.summary}\n\n{rule.explanation}")
