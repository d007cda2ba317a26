"""The two checks that every curve of the proof rests on."""

import pytest

from benchmarks.proof.tasks import is_handed_back, is_right


@pytest.mark.parametrize(
    ("response", "right", "handed_back"),
    [
        (r"$\boxed{336}$", True, False),
        (r"$\boxed{42 * 8 = 336}$", True, False),
        (r"$\boxed{42 * 8 = 3360}$", False, False),
        (r"$\boxed{42 * 8 = 336", False, False),
        (r"$\boxed{ 8 \times 42 }$", False, True),
        (r"$\boxed{42 * 8} = 336$", False, True),
        (r"$\boxed{42 * 9}$", False, False),
        (r"$\boxed{336 \text{ million}}$", False, False),
    ],
)
def test_a_response_is_sorted(response, right, handed_back):
    assert (is_right("42x8", response), is_handed_back("42x8", response)) == (right, handed_back)
