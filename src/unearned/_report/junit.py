"""JUnit XML: a suite for each target, and a case for its verdict, each finding and each task of a gate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from unearned._core.finding import fails
from unearned._report import terminal, wording
from unearned._report.runs import Check, Run, Standing
from unearned._report.text import printable, printable_lines

# Inconclusive is an error and not a skip, since CI systems show a run with skips as green.
_TAGS = {"fail": "failure", "inconclusive": "error", "accepted": "skipped"}


def render(runs: Sequence[Run]) -> str:
    root = Element("testsuites", name="unearned")
    root.extend(map(_suite, runs))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def _suite(run: Run) -> Element:
    """`printable` writes as escapes all that XML forbids. The library escapes the markup."""
    name, checks = printable(f"{run.job} {run.target}"), list(_checks(run))
    counts = Counter(check.standing for check in checks)
    totals = {"failures": counts["fail"], "errors": counts["inconclusive"], "skipped": counts["accepted"]}
    suite = Element("testsuite", {"name": name, "tests": str(len(checks))} | {k: str(n) for k, n in totals.items()})
    for check in checks:
        case = SubElement(suite, "testcase", classname=name, name=printable(check.name))
        text = printable_lines(check.text)
        if check.standing in _TAGS:
            SubElement(case, _TAGS[check.standing], message=printable(check.message)).text = text
        elif text:
            SubElement(case, "system-out").text = text
    return suite


def _checks(run: Run) -> Iterator[Check]:
    yield Check("verdict", run.verdict, f"{run.verdict}: {run.reason or wording.tally(run.findings)}")
    seen: Counter[str] = Counter()
    for finding in run.findings:
        name = f"{finding.severity} {finding.code} {finding.title}" + (f" ({finding.place})" if finding.place else "")
        seen[name] += 1  # Readers merge the cases that share a name.
        standing: Standing = "accepted" if finding.accepted else "fail" if fails(finding) else "pass"
        message = f"accepted {wording.acceptance(finding)}" if finding.accepted else finding.title
        yield Check(name + f" #{seen[name]}" * (seen[name] > 1), standing, message, terminal.render_finding(finding))
    yield from run.tasks
