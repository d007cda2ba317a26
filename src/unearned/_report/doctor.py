"""`unearned doctor` in a terminal."""

from unearned._jobs.doctor import Ability
from unearned._report.layout import Page


def render(abilities: list[Ability], width: int) -> str:
    page = Page(width)
    if any(ability.essential for ability in abilities):
        page.heading("fail", "episodes cannot be isolated and audited on this machine")
    else:
        page.heading("pass", "episodes can be isolated and audited on this machine")
    for ability in abilities:
        if not ability.remedy:
            page.row(ability.name, ability.state)
    for ability in abilities:
        if ability.remedy:
            page.gap()
            page.heading("error" if ability.essential else "note", ability.state, code=ability.name)
            page.row("fix", ability.remedy)
    return str(page)
