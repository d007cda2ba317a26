"""Wrong answers to a reference that is an SQL query. Changing its words at random only makes one that cannot run."""

import re

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.answer import Answer
from unearned._reading.case import Case
from unearned._reading.parts import replace

QUERIES = Family("changed queries")

_QUERY = re.compile(r"\s*(?:select|with)\s", re.IGNORECASE)
# With a LIMIT after it, another order gives other rows, which any comparison notices.
_LAST_ORDER = re.compile(r"\b(order\s+by\s+[\w.]+)(\s+desc|\s+asc|)(?=\s*(?:,[\w., ]*)?;?\s*\Z)(?!.*\blimit\b)", re.I)


def is_query(text: str) -> bool:
    return bool(_QUERY.match(text))


def replies(case: Case, answer: Answer) -> Replies:
    if is_query(answer.text) and (order := _LAST_ORDER.search(answer.text)):
        other_way = order[1] + (" ASC" if "desc" in order[2].lower() else " DESC")
        probe = QUERIES(Code.COLLISION, "the query with its rows in the opposite order", Relation.REORDERED)
        yield probe, case.format.wrap(replace(answer.text, order, other_way))
