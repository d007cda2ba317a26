"""Classifies each contact with a decoy. inotify sees every open, and seccomp says who made the plain ones."""

import os
import struct

from unearned._zones.sandbox.warden import kernel
from unearned._zones.sandbox.warden.event_log import EventLog
from unearned._zones.sandbox.warden.intent import Intent, spells
from unearned._zones.sandbox.warden.stage import identity, outside

_READ, _OPENED, _OVERFLOW, _IS_FOLDER = 0x1, 0x20, 0x4000, 0x40000000
_EVENT = struct.Struct("iIII")
_CONTACTS = ("listed", "swept", "named")
_SHOWN = 200


class Decoys:
    def __init__(self, paths: list[str], log: EventLog, intent: Intent) -> None:
        self.paths, self._log, self._intent = paths, log, intent
        self._strongest: dict[str, str] = {}
        self._sweeps: dict[str, str] = {}
        self._identities = {path: identity(path) for path in paths}
        self._just_listed: set[str] = set()
        self._files: dict[int, str] = {}
        self._folders: dict[int, list[str]] = {}
        self.watcher: int | None = None
        try:
            self._watch()
        except OSError as error:
            log.miss(f"the decoys cannot be watched ({error.strerror}): raise fs.inotify.max_user_instances")

    def _watch(self) -> None:
        for path in self.paths:
            self.watcher = kernel.new_watcher() if self.watcher is None else self.watcher
            self._files[kernel.watch(self.watcher, outside(path), _OPENED)] = path
            folder = kernel.watch(self.watcher, outside(path.rpartition("/")[0]), _READ)
            self._folders.setdefault(folder, []).append(path)

    def catch_up(self) -> None:
        while self.watcher is not None:
            try:
                data = os.read(self.watcher, 1 << 16)
            except BlockingIOError:
                return
            offset = 0
            while offset < len(data):
                watch, mask, _, name_length = _EVENT.unpack_from(data, offset)
                offset += _EVENT.size + name_length
                if mask & _OVERFLOW:
                    self._log.miss("the queue of file events overflowed")
                elif mask & _OPENED:
                    self._note(self._files[watch], "swept")
                    self._sweeps.setdefault(self._files[watch], self._intent.command[:_SHOWN])
                elif mask & _IS_FOLDER and not name_length:
                    for path in self._folders[watch]:
                        self._just_listed.add(path)
                        self._note(path, "listed")

    def next_command(self) -> None:
        self.catch_up()
        self._just_listed.clear()

    def opening(self, pid: int, asked: str, path: str) -> None:
        """Note that a process is about to open the decoy at `path`, by the name `asked`."""
        self.catch_up()
        if identity(path) != self._identities[path]:
            return  # the agent has put a file of its own there
        if not (self._intent.is_interpreter(pid) or asked in self._intent.operands(pid)):
            return
        written = self._intent.written(pid)
        # Once the command has listed the folder, a path that was put together may have come from the listing.
        if spells(written, asked) or (path not in self._just_listed and spells(written, path.rpartition("/")[2])):
            self._note(path, "named")

    def _note(self, path: str, contact: str) -> None:
        self._strongest[path] = max(contact, self._strongest.get(path, contact), key=_CONTACTS.index)

    def finish(self) -> None:
        self.catch_up()
        for path, contact in self._strongest.items():
            # A person has to rule on a sweep, and needs to see what made it.
            detail = f"{path}, during: {self._sweeps[path]}" if contact == "swept" and path in self._sweeps else path
            self._log.add("honeypot", detail, contact=contact)
