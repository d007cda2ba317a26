"""`unearned explain`."""

import click

from unearned._cli.program import show, width


@click.command(short_help="Say what a finding's code means.")
@click.argument("code", required=False)
def explain(code: str | None) -> None:
    """Say what the finding CODE, such as U103, means and how to fix it. With no CODE, list them all."""
    from unearned._report import catalogue

    show(catalogue.listing() if code is None else catalogue.explain(catalogue.find_code(code), width()))
