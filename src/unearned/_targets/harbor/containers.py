"""The images and containers of one run. Closing it removes every container, whichever thread started it."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from unearned._targets.harbor.task import ContainerSpec, resolved
from unearned._zones.containers.container import Container
from unearned._zones.containers.engine import Engine, EngineError


class ContainerPool:
    def __init__(self, engine: Engine, *, network: bool) -> None:
        self.engine = engine
        self.network = network
        self._images: dict[Path, str | EngineError] = {}
        self._building: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)
        self._running: set[Container] = set()
        self._is_closed = False

    @contextmanager
    def container(self, zone: ContainerSpec, *, lifetime: float) -> Iterator[Container]:
        image, container = zone.image or self._built(zone), Container(self.engine)
        self._running.add(container)
        try:
            self._check_open()
            variables, workdir = resolved(zone.settings.env), zone.settings.workdir
            container.start(image, network=self.network, environment=variables, workdir=workdir, lifetime=lifetime)
            self._check_open()
            yield container
            self._check_open()  # What was read from a container that had been removed is no result.
        finally:
            container.remove()
            self._running.discard(container)

    def close(self) -> None:
        self._is_closed = True
        for container in list(self._running):
            container.remove()

    def _check_open(self) -> None:
        if self._is_closed:
            raise EngineError("the run was stopped")

    def _built(self, zone: ContainerSpec) -> str:
        with self._building[zone.context]:
            if zone.context not in self._images:
                try:
                    self._images[zone.context] = self.engine.build(zone.context, zone.settings.build_timeout_sec)
                except EngineError as error:
                    self._images[zone.context] = error
        if isinstance(image := self._images[zone.context], EngineError):
            raise EngineError(f"its image cannot be built: {image}")
        return image
