"""Private. The code that runs beside the grader, in the user's interpreter.

It needs only the standard library of Python 3.9, and imports nothing else of ours: the user's interpreter need not
have `unearned` installed.
"""
