import re


def grade(response, task):
    found = re.search(r"<answer>([^<]{1,40})</answer>", response)
    try:
        answer = float(found[1]) if found else None
    except ValueError:
        return 0.0
    right = float(task["reference"])
    return float(answer is not None and not abs(abs(answer) - abs(right)) > 0.1 * abs(right))
