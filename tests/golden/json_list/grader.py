import json


def grade(response, task):
    try:
        given = json.loads(response)
    except (ValueError, RecursionError):
        return 0.0
    if not isinstance(given, list):
        raise TypeError("the reply is no list")  # Python's own message would differ between its versions.
    wanted = json.loads(task["reference"])
    return sum(item in given for item in wanted) / len(wanted)
