"""Private. The `unearned` command.

Each command imports the engine inside its own body, so that `--help` answers at once.
"""

import click

from unearned._cli.agreement import agreement
from unearned._cli.audit import audit
from unearned._cli.calibrate import calibrate
from unearned._cli.check import check
from unearned._cli.demo import demo
from unearned._cli.doctor import doctor
from unearned._cli.explain import explain
from unearned._cli.gate import gate
from unearned._cli.init import init
from unearned._cli.monitor import monitor
from unearned._cli.program import Program
from unearned._cli.replay import replay
from unearned._cli.review import review
from unearned._cli.solve import solve


@click.group(
    cls=Program,
    commands=[audit, gate, solve, calibrate, check, monitor, replay, agreement, review, explain, init, doctor, demo],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 pass, 1 fail, 2 bad usage or input, 3 inconclusive.",
)
@click.version_option(package_name="unearned", message="unearned %(version)s")
def main() -> None:
    """Find the reward that an RL grader pays for work not done, before a training run does.

    \b
    unearned demo
    unearned audit grader.py:grade --tasks tasks.jsonl
    """
