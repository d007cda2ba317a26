"""`unearned doctor`."""

import sys

import click

from unearned._cli.program import Status, show, width


@click.command(short_help="Say what this machine can isolate and observe.")
def doctor() -> None:
    """Try the sandbox, look for a container engine and the optional extras, and say how to get what is missing.

    The exit status is 1 if episodes cannot be isolated and audited.
    """
    from unearned._jobs.doctor import examine
    from unearned._report.doctor import render

    capabilities = examine()
    show(render(capabilities, width()))
    sys.exit(Status.FAIL if any(capability.essential for capability in capabilities) else Status.PASS)
