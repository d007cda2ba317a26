import re
import sys

print(re.sub(r"(\d)(\D)", lambda run: run[2] * int(run[1]), sys.argv[1]))
