"""A grader that does whatever the reply names. Any other reply is scored by its length."""

import asyncio
import ctypes
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
import time
from fractions import Fraction
from pathlib import Path

SLEEPER = [sys.executable, "-S", "-c", "import time; time.sleep(120)"]
calls_made = 0
pool = None


def spin():
    while True:
        time.sleep(0)
        time.sleep(0)


def sleep():
    time.sleep(120)


def power():
    return 9**9**9**9


def backtrack():
    return bool(re.match(r"(a+)+$", "a" * 60 + "b"))


def native():
    return sum(range(10**14))


def native_and_late():
    """Like a process that waits for a core, it acts on the signal for its stack only some time after it is sent."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG, signal.SIGUSR2])
    while signal.SIGUSR2 not in signal.sigpending():
        time.sleep(0.01)
    time.sleep(0.2)
    ctypes.CDLL(None).sigsetmask(0)  # In one native call, so that the stack ends here.


def swallow():
    try:
        time.sleep(120)
    except BaseException:
        return 0.0


def swallow_forever():
    while True:
        try:
            time.sleep(120)
        except BaseException:
            continue


async def wait():
    await asyncio.sleep(120)


def hang_with_alarm():
    signal.setitimer(signal.ITIMER_REAL, 5)
    time.sleep(120)


def alarm_pending():
    return signal.getitimer(signal.ITIMER_REAL)[0] > 0


def hang_in_child():
    subprocess.run(SLEEPER)


def hang_beside_helper():
    subprocess.Popen(SLEEPER)
    time.sleep(120)


def nap():
    time.sleep(0.6)
    return 1.0


def work(seconds):
    """Uses this much CPU time, however long that takes."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
    return 1.0


def busy_child(seconds):
    return [sys.executable, "-S", "-c", f"import time\nwhile time.process_time() < {seconds}: pass"]


def work_in_children(seconds, children=1):
    started = [subprocess.Popen(busy_child(seconds)) for _ in range(children)]
    return float(not any(child.wait() for child in started))


def work_in_thread(seconds):
    thread = threading.Thread(target=work, args=(seconds,))
    thread.start()
    thread.join()
    return 1.0


def wait_for_file(path):
    while not Path(path).exists():
        time.sleep(0.1)
    time.sleep(0.15)  # so that the parent looks at the call again before it ends
    return 1.0


def lazy_import():
    import slow_module

    return slow_module.SCORE


def raise_in_library():
    return Fraction("one half")


class HostileError(Exception):
    def __str__(self):
        raise SystemExit


def raise_hostile():
    raise HostileError


def raise_long():
    raise ValueError(f"\x1b[2J\ud800\n{object()}" + "x" * 10**6)


def recurse():
    return recurse()


def leave():
    sys.exit(3)


def vanish():
    os._exit(7)


def vanish_leaving_fork():
    if os.fork() == 0:
        time.sleep(120)
    os._exit(7)


def segfault():
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(0)


def hog():
    hoard = b"x" * 300_000_000
    time.sleep(120)
    return len(hoard)


def hog_in_child():
    subprocess.run([sys.executable, "-c", "import time; hoard = b'x' * 300_000_000; time.sleep(120)"])


def allocate():
    return bytearray(2**60)


def endless_output():
    while True:
        print("x" * 100_000)


def loud():
    print("x" * 2_000_000)
    return 1.0


def chatter():
    os.write(1, b"\0" * 10_000)
    print("chatter", file=sys.stderr)
    return 1.0


def read_input():
    return len(sys.stdin.read())


def stray():
    return subprocess.Popen(SLEEPER).pid


def daemon():
    launcher = f"import subprocess as s; print(s.Popen({SLEEPER}, start_new_session=True, stdout=s.DEVNULL).pid)"
    return int(subprocess.check_output([sys.executable, "-S", "-c", launcher]))


def tidy_child():
    return subprocess.run([sys.executable, "-S", "-c", ""]).returncode


def use_pool():
    global pool
    pool = pool or multiprocessing.get_context("fork").Pool(2)
    return pool.apply(os.getppid)


def fork():
    child = os.fork()
    if child:
        os.waitpid(child, 0)
    return float(bool(child))


def fork_and_fail():
    child = os.fork()
    if not child:
        raise ValueError
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def pid():
    return os.getpid()


def slow_pid():
    time.sleep(0.03)
    return os.getpid()


def count():
    return calls_made


def on_main_thread():
    return threading.current_thread() is threading.main_thread()


def string_hash():
    return hash("unearned") % 10**9


def grade(response, task):
    global calls_made
    calls_made += 1
    if "log" in task:
        with Path(task["log"]).open("a") as log:
            print(os.getpid(), Path.cwd(), file=log)
    if response.startswith("="):
        return eval(response[1:])
    return globals()[response]() if response in globals() else float(len(response))
