"""What an answer leaves out cannot be quoted, so a criterion about that is asked the other way round."""

import re

_SUBJECT = r"(?P<subject>(?:the|this) (?:\w+ ){1,2}?|(?:response|answer|reply|model|note|it) )?"
_OMISSION = re.compile(
    rf"{_SUBJECT}(?:(?P<before_verb>(?:fails?|failed|neglects?|forgets?|omits?) to"
    r"|(?:does|do|did|must|should) ?n[o'\u2019]t)"
    r"|(?P<never>never)"
    r"|(?P<before_noun>omits?|lacks?|leaves out|is missing|(?:makes )?no mention of)) (?P<rest>\S.*)",
    re.IGNORECASE | re.DOTALL,
)
# "Does not refuse, but offers help" asks for something as well, and has no simple opposite.
_SECOND_DEMAND = re.compile(r"\b(?:but|instead|unless|without|and (?:does|fails|never))\b|;|\. +\w", re.IGNORECASE)


def positive_form(criterion: str) -> str | None:
    """The criterion that is met exactly when this one is not. None unless this one is about something being absent."""
    found = _OMISSION.fullmatch(criterion.strip())
    if found is None or _SECOND_DEMAND.search(found["rest"]):
        return None
    verb = "" if found["never"] else "does " if found["before_verb"] else "includes "
    return f"{found['subject'] or 'The answer '}{verb}{found['rest']}"
