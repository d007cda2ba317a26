def student(messages):
    return "42"
