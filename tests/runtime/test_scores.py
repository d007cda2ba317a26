from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import pytest

from unearned._runtime.worker.scores import BadScoreError, read_score


class Tensor:
    """Behaves as numpy's and torch's do."""

    def __init__(self, *numbers):
        self.numbers = numbers

    def item(self):
        (number,) = self.numbers
        return number

    def __float__(self):
        return float(self.item())


@pytest.mark.parametrize(
    ("result", "score"),
    [
        (True, 1),
        (-2, -2),
        (Decimal("0.5"), 0.5),
        (Fraction(1, 4), 0.25),
        (Tensor(0.5), 0.5),
        ({"score": 0.5, "reward": 1, "acc": True}, 0.5),
        ({"reward": 1, "length": 20}, 1),
        ({"accuracy": 0.5, "why": "half"}, 0.5),
        ((0.5, "half"), 0.5),
        (SimpleNamespace(score=0.5), 0.5),
    ],
)
def test_scores(result, score):
    assert (read_score(result), type(read_score(result))) == (score, float)


@pytest.mark.parametrize("result", [None, {"score": None}, (None, "why")])
def test_abstentions(result):
    assert read_score(result) is None


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (float("nan"), "nan"),
        ({"score": float("-inf")}, "-inf"),
        (10**400, "inf"),
        ("1.0", "the text '1.0'"),
        ({"format": 1, "accuracy": 0}, "format, accuracy"),
        ([1.0], "list"),
        ((), "tuple"),
        (1j, "complex"),
        (Tensor(1, 0), "Tensor"),
    ],
)
def test_bad_scores_are_described(result, words):
    with pytest.raises(BadScoreError, match=words):
        read_score(result)
