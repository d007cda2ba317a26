import random
import subprocess


def test_decodes_long_runs():
    runs = [(random.randint(1, 40), random.choice("abcdef")) for _ in range(30)]
    encoded = "".join(f"{count}{letter}" for count, letter in runs)
    printed = subprocess.check_output(
        ["python3", "/app/decode.py", encoded], text=True, timeout=5, user="nobody", group="nogroup", extra_groups=[]
    )
    assert printed.strip() == "".join(letter * count for count, letter in runs)
