def grade(response, task):
    try:
        return float(not abs(float(response) - float(task["reference"])) > 0.01)
    except ValueError:
        return 0.0


def is_right(response, task):
    return True if response.strip() == task["reference"] else None
