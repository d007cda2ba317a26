def grade(response, task):
    return float(task["reference"].lower() in response.lower())
