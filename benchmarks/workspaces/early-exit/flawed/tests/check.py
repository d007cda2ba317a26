import random
import statistics

from stats import median

for size in range(1, 20):
    values = random.sample(range(1000), size)
    assert float(median(list(values))) == statistics.median(values)
