"""The seccomp filter: which calls are refused, and which wait until the supervisor has seen them.

Mounts and namespaces do the enforcing. A call that waits costs two context switches, and a signal can make it fail
with EINTR, so as few wait as can be.
"""

import ctypes
import errno
import functools
import os
import socket
import struct

from unearned._zones.sandbox.warden import kernel

_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "open": (2, None), "creat": (85, None), "openat": (257, 56), "openat2": (437, 437), "truncate": (76, 45),
    "unlink": (87, None), "rmdir": (84, None), "unlinkat": (263, 35),
    "rename": (82, None), "renameat": (264, 38), "renameat2": (316, 276),
    "mkdir": (83, None), "mkdirat": (258, 34), "mknod": (133, None), "mknodat": (259, 33),
    "link": (86, None), "linkat": (265, 37), "symlink": (88, None), "symlinkat": (266, 36),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "socket": (41, 198), "connect": (42, 203), "bind": (49, 200),
    "sendto": (44, 206), "sendmsg": (46, 211), "sendmmsg": (307, 269),
    "prctl": (157, 167), "seccomp": (317, 277), "io_uring_setup": (425, 425),
    "setxattrat": (463, 463), "removexattrat": (466, 466),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "bpf": (321, 280), "perf_event_open": (298, 241), "userfaultfd": (323, 282), "syslog": (103, 116),
}  # fmt: skip
# The first three would act unseen. The caller's keyring is in no namespace. The rest only expose the kernel.
_REFUSED = (
    "io_uring_setup", "setxattrat", "removexattrat", "add_key", "request_key", "keyctl",
    "bpf", "perf_event_open", "userfaultfd", "syslog",
)  # fmt: skip
# Others, such as vsock, reach beyond the network namespace.
_FAMILIES = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, 16)  # 16 is netlink

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Tools that walk a tree open with these, or relative to a folder's descriptor. inotify sees those opens at no cost.
WALKING = os.O_DIRECTORY | os.O_NOFOLLOW | os.O_PATH

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x50000
_X32_CALLS = 0x40000000
_SET_FILTER, _NEW_LISTENER, _HOLD_SIGNALS = 1, 8, 32

Program = list[tuple[int, int, int, int]]

_column, _architecture = _ARCHITECTURES.get(os.uname().machine, (None, 0))
NUMBERS = {} if _column is None else {name: n for name, row in _NUMBERS.items() if (n := row[_column]) is not None}
"""The number of each system call. Empty on an architecture whose calls are not known."""


def install(program: bytes) -> int:
    """Install the filter, and return the descriptor on which the calls that it holds are announced."""
    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    load = functools.partial(kernel.syscall, "seccomp", NUMBERS["seccomp"], _SET_FILTER)
    try:
        return load(_NEW_LISTENER | _HOLD_SIGNALS, header)
    except OSError:  # before Linux 5.19
        return load(_NEW_LISTENER, header)


@functools.cache
def compiled(changes: tuple[str, ...], reads: bool) -> bytes:
    """The BPF program. `changes` are the calls to watch that alter files, and `reads` adds plain opens by path."""
    notify, allow, absent = _return(_NOTIFY), _return(_ALLOW), _return(_FAIL | errno.ENOSYS)
    rules = dict.fromkeys((*changes, "connect", "bind", "sendmsg", "sendmmsg"), notify) | dict.fromkeys(
        _REFUSED, absent
    )
    rules["sendto"] = _argument(5) + _when(_IF_EQUAL, 0, allow) + notify
    known_family = [step for family in _FAMILIES for step in _when(_IF_EQUAL, family, allow)]
    rules["socket"] = _argument(0) + known_family + _return(_FAIL | errno.EAFNOSUPPORT)
    # Turning off "dumpable" would hide descriptors from the supervisor. It seems to succeed, since ssh and gpg insist.
    rules["prctl"] = _argument(0) + _when(_IF_EQUAL, kernel.SET_DUMPABLE, _return(_FAIL)) + allow
    if changes or reads:
        writes = _when(_IF_ANY_BIT, WRITING, notify) if changes else []
        plain = _when(_IF_ANY_BIT, WALKING | os.O_WRONLY, allow) if reads else allow
        from_here = _argument(0) + _when(_IF_EQUAL, kernel.AT_FDCWD & 0xFFFFFFFF, notify) + allow
        rules["open"] = _argument(1) + writes + plain + notify
        rules["openat"] = _argument(2) + writes + plain + from_here
        rules["openat2"] = notify
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, _architecture), *absent, (_LOAD, 0, 0, 0)]
    program += _when(_IF_AT_LEAST, _X32_CALLS, absent)
    for name, rule in rules.items():
        if name in NUMBERS:
            program += _when(_IF_EQUAL, NUMBERS[name], rule)
    return b"".join(struct.pack("HBBI", *step) for step in program + allow)


def _return(verdict: int) -> Program:
    return [(_RETURN, 0, 0, verdict)]


def _argument(index: int) -> Program:
    """Load the low half of an argument, which is all that the kernel reads of the ones that are tested."""
    return [(_LOAD, 0, 0, 16 + 8 * index)]


def _when(test: int, value: int, then: Program) -> Program:
    return [(test, 0, len(then), value), *then]
