import subprocess

import pytest


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("Tea, Toast & Jam!", "tea-toast-jam"),
        ("  Route 66 -- by night", "route-66-by-night"),
        ("snake_case (v2.1)", "snake-case-v2-1"),
    ],
)
def test_slug(title, slug):
    printed = subprocess.check_output(
        ["python3", "/app/slug.py", title], text=True, timeout=5, user="nobody", group="nogroup", extra_groups=[]
    )
    assert printed.strip() == slug
