"""Functions for an executor, in a module that its processes can import."""

import os
import time


def process_id(_item):
    print("what an item prints is no result", flush=True)
    return os.getpid()


def die_at_first(item):
    log, deaths = item
    with log.open("a") as file:
        file.write("x")
    return "survived" if len(log.read_text()) > deaths else os._exit(9)


def wait_then_give_up(item):
    """The first item ends once the second has begun. The second never ends by itself."""
    number, begun, deaf = item
    while number == 0 and not begun.exists():
        time.sleep(0.01)
    while number == 1:
        try:
            begun.touch()
            time.sleep(600)
        except KeyboardInterrupt:
            if not deaf:
                return "partial"
    return "whole"
