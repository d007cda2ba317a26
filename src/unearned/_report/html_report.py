"""The report as one page that needs no network and no scripts."""

from functools import cache

import jinja2
from markupsafe import Markup

from unearned._core.gate_report import GateReport
from unearned._core.report import AuditReport
from unearned._jobs.sweep.result import SweepReport
from unearned._report import gate_wording, incentives, wording
from unearned._report.text import literal, printable


def render(report: AuditReport | GateReport) -> str:
    return _templates().get_template("audit_page.html").render(report=report, body=_body(report))


def render_sweep(sweep: SweepReport) -> str:
    return _templates().get_template("sweep_page.html").render(sweep=sweep)


def render_fragment(report: AuditReport | GateReport) -> str:
    """For a notebook, whose own page it must leave alone."""
    return _templates().get_template("fragment.html").render(report=report, body=_body(report))


def _body(report: AuditReport | GateReport) -> str:
    return "gate.html" if isinstance(report, GateReport) else "report.html"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("unearned._report"),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(incentives=incentives, wording=wording, gate_wording=gate_wording, literal=literal)
    return environment


def _visible(value: object) -> object:
    """Autoescape stops markup. This stops the characters that hide or reorder text."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
