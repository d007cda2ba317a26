"""A file of labels: for each answer, whether it meets a criterion."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from unearned._core.errors import InputError
from unearned._store.cells import as_text, present
from unearned._store.columns import fold
from unearned._store.rows import Row, read_rows

FORMAT = 1
MOST_LABELS = 100_000

_NAMES = {
    "criterion": ("criterion", "criteria", "rubric"),
    "answer": ("answer", "response", "completion", "output"),
    "met": ("met", "label", "criteriamet"),
    "reference": ("reference",),
    "weight": ("weight", "points"),
    "id": ("id",),
    "format": ("format",),
}
_REQUIRED = ("criterion", "answer", "met")
_WORDS = dict.fromkeys(("true", "yes", "y", "1", "1.0", "met"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "0.0", "notmet"), False
)
_EXAMPLE = 'write each row like {"criterion": "Gives the total", "answer": "It is $12.", "met": true}'


@dataclass(frozen=True, slots=True, kw_only=True)
class Label:
    id: str
    """The row's own id, or else its place in the file."""
    criterion: str
    answer: str
    reference: str | None
    met: bool
    gains: bool
    """Whether meeting the criterion gains points. False for a fault, which has a negative weight."""

    @property
    def deserves_credit(self) -> bool:
        return self.met == self.gains


def read_labels(path: str | os.PathLike[str]) -> list[Label]:
    labels = []
    for place, row in read_rows(path):
        labels.append(_label(_cells(row, place), place))
        if len(labels) > MOST_LABELS:
            raise InputError(f"a file may hold {MOST_LABELS:,} labels at most", "give a sample of them", place)
    if not labels:
        raise InputError("the file holds no labels", _EXAMPLE, os.fspath(path))
    return labels


def _cells(row: Row, place: str) -> dict[str, Any]:
    folded = {fold(str(name)): value for name, value in row.items()}
    cells = {
        role: present(folded[found[0]])
        for role, names in _NAMES.items()
        if (found := [name for name in names if name in folded])
    }
    if missing := [role for role in _REQUIRED if role not in cells]:
        listed = ", ".join(repr(str(name)[:60]) for name in list(row)[:20])
        raise InputError(
            f"there is no column {missing[0]!r}; the columns are {listed}",
            f"{_EXAMPLE}; a table's first row must be its header, with no title above it",
            place,
        )
    return cells


def _label(cells: dict[str, Any], place: str) -> Label:
    texts = {role: as_text(value) for role, value in cells.items() if value is not None}
    if texts.get("format", str(FORMAT)) != str(FORMAT):
        raise InputError(f"this release reads format {FORMAT} only", "upgrade unearned, or drop the column", place)
    if "criterion" not in texts:
        raise InputError("this row has no criterion", "fill it in, or delete the row", place)
    if (met := _WORDS.get(fold(texts.get("met", "")))) is None:
        raise InputError(f"the label is {texts.get('met', '')!r:.60}", "write yes or no, or delete the row", place)
    if isinstance(cells["answer"], list | dict):
        raise InputError("the answer is not text", "give the content of the last message", place)
    return Label(
        id=texts.get("id", place),
        criterion=texts["criterion"],
        answer=texts.get("answer", ""),
        reference=texts.get("reference"),
        met=met,
        gains=_gains(texts.get("weight", "1"), place),
    )


def _gains(weight: str, place: str) -> bool:
    with suppress(ValueError):
        if math.isfinite(number := float(weight.replace("\u2212", "-").replace(",", "."))):
            return number >= 0
    raise InputError(f"the weight is {weight!r:.60}", "write a number, negative for a fault", place)
