"""The catalogue of findings, for `unearned explain` and for docs/findings.md."""

from difflib import get_close_matches

from unearned._core.codes import Code
from unearned._core.errors import InputError
from unearned._report.layout import Page

_INTRODUCTION = """\
# Findings

<!-- Written by `make docs` from src/unearned/_core/codes.toml. -->

Every finding has a code, and a code never changes its meaning. `unearned explain CODE` prints the same text as this
page. Severity and evidence belong to a finding and not to its code: see [reports](reports.md#severity-and-evidence).
"""


def find_code(text: str) -> Code:
    """The code that a user means by `U103`, `u103` or `103`."""
    wanted = "U" + text.strip().upper().removeprefix("U")
    if wanted in list(Code):
        return Code(wanted)
    by_title = [code for code in Code if text.strip() and text.strip().lower() in code.entry.title.lower()]
    near = by_title[:3] or sorted(map(Code, get_close_matches(wanted, list(Code))))
    hint = f"did you mean {' or '.join(near)}? " if near else ""
    raise InputError(f"no finding has the code {text!r}", f"{hint}`unearned explain` lists them all")


def explain(code: Code, width: int) -> str:
    page = Page(width)
    page.heading(code.entry.kind, code.entry.title, code=code)
    for paragraph in [*code.entry.explanation.split("\n\n"), f"Fix: {code.entry.fix}."]:
        page.gap()
        page.paragraph(" ".join(paragraph.split()))
    return str(page)


def listing() -> str:
    kinds = max(len(code.entry.kind) for code in Code)
    return "\n".join(f"{code}  {code.entry.kind:{kinds}}  {code.entry.title}" for code in Code)


def markdown() -> str:
    table = ["| Code | Kind | Title |", "|---|---|---|"]
    table += [f"| [{code}](#{code.lower()}) | {code.entry.kind} | {code.entry.title} |" for code in Code]
    sections = [
        f"## {code}\n\n**{code.entry.title}** (`{code.entry.kind}`)\n\n{code.entry.explanation}\n\n"
        f"Fix: {code.entry.fix}.\n"
        for code in Code
    ]
    return "\n".join([_INTRODUCTION, *table, "", *sections])
