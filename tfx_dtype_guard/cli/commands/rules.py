"""`tfx-dtype-guard rules`."""

import click


@click.command("rules")
def command() -> None:
    """Lists the rules, with their default severities."""
    from tfx_dtype_guard.rules import RULES

    code_width = max(len(code) for code in RULES)
    for code, rule in sorted(RULES.items()):
        click.echo(f"{code:<{code_width}}  {rule.severity:<7}  {rule.summary}")
