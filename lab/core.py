"""One simulated cluster: a control plane, its stand-ins and the environment that reaches it."""

import importlib
import inspect
import logging
import pkgutil
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import urllib3

from lab import clusters
from lab.api import ApiError
from lab.cache import Cache
from lab.control_plane import ControlPlane
from lab.standin import StandIn

S = TypeVar("S", bound=StandIn)
log = logging.getLogger("lab")


def cluster_names() -> list[str]:
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(clusters.__path__))


def check_options(cluster: str, build: Callable[..., None], options: Mapping[str, Any]) -> None:
    try:
        inspect.signature(build).bind(None, **options)
    except TypeError as error:
        raise ValueError(f"{cluster} {error}") from error


class Planes:
    """Control planes by name, started on first use. Starting one is slow, so labs take turns on them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._started: dict[str, ControlPlane] = {}

    def clean(self, name: str) -> ControlPlane:
        if name in self._started:
            self._started[name].reset()
        else:
            try:
                self._started[name] = self._start(name)
            except RuntimeError as error:  # a free port can be taken before its program binds it
                log.warning("Starting again, as %s", error)
                shutil.rmtree(self.folder / name)
                self._started[name] = self._start(name)
        return self._started[name]

    def _start(self, name: str) -> ControlPlane:
        plane = ControlPlane(self.folder / name)
        try:
            plane.start()
        except BaseException:
            plane.stop()
            raise
        return plane

    def stop(self) -> None:
        for plane in self._started.values():
            plane.stop()


class Lab:
    def __init__(
        self,
        planes: Planes,
        faults: Iterable[str] = (),
        delays: Mapping[str, float] | None = None,
        without: Iterable[str] = (),
        plane: str = "cluster",
    ) -> None:
        self.faults = set(faults)  # may be changed while the lab runs, as may `delays`
        self.known_faults: set[str] = set()  # once it has started
        self.delays = dict(delays or {})
        self.without = set(without)
        self.standins: list[StandIn] = []
        self.crashes: list[Exception] = []
        self._left_out: list[StandIn] = []
        self._planes = planes
        self._changed = threading.Event()
        self._stopping = False
        self._caches: list[Cache] = []
        self._thread = threading.Thread(target=self._run, daemon=True)
        self.plane, self.kube = self.add_plane(plane)
        self.api = self.plane.api
        self.env = {"KUBECONFIG": str(self.plane.kubeconfig()), "AWS_EC2_METADATA_DISABLED": "true"}

    def add_plane(self, name: str) -> tuple[ControlPlane, Cache]:
        plane = self._planes.clean(name)
        self._caches.append(Cache(plane.api, self._changed))
        return plane, self._caches[-1]

    def add(self, standin: S) -> S:
        if standin.NAME in self.without:
            self._left_out.append(standin)
        else:
            self.standins.append(standin)
        return standin

    def standin(self, kind: type[S]) -> S:
        return next(standin for standin in self.standins if isinstance(standin, kind))

    def start(self, cluster: str, **options: Any) -> None:
        """Build the cluster that the example inventory of that name assumes, and set its stand-ins going."""
        build = importlib.import_module(f"lab.clusters.{cluster.replace('-', '_')}").build
        check_options(cluster, build, options)
        build(self, **options)
        everyone = [*self.standins, *self._left_out]
        self.known_faults = {name for standin in everyone for name in standin.FAULTS}
        for what, asked, known in (
            ("fault", self.faults, self.known_faults),
            ("delay", set(self.delays), {name for standin in everyone for name in standin.DELAYS}),
            ("stand-in", self.without, {standin.NAME for standin in everyone}),
        ):
            if asked - known:
                raise ValueError(f"unknown {what} {min(asked - known)}; {cluster} has: {', '.join(sorted(known))}")
        self._thread.start()

    def settle(self, done: Callable[[], object], keep: Iterable[str] = ()) -> None:
        """Play the cluster's past from its `build`: run the stand-ins until `done`.

        Meanwhile delays have their defaults, and only the faults in `keep` apply. `done` may raise an ApiError.
        """
        faults, delays, deadline = self.faults, self.delays, time.monotonic() + 180
        self.faults, self.delays = faults & set(keep), {}
        problem = ""
        try:
            while not self.crashes and time.monotonic() < deadline:
                self._pass()
                try:
                    if done():
                        return
                except ApiError as error:
                    problem = str(error)
        finally:
            self.faults, self.delays = faults, delays
        raise RuntimeError(f"the cluster did not settle: {self.crashes or problem or 'timed out'}")

    def stop(self) -> None:
        self._stopping = True
        self._changed.set()
        if self._thread.is_alive():
            self._thread.join()
        for standin in (*self.standins, *self._left_out):
            standin.close()
        for cache in self._caches:
            cache.close()

    def _run(self) -> None:
        while not self._stopping:
            self._pass()

    def _pass(self) -> None:
        time.sleep(0.02)  # a burst of changes is handled in one pass
        self._changed.wait(0.1)
        self._changed.clear()
        for standin in list(self.standins):
            try:
                standin.step()
            except (ApiError, urllib3.exceptions.HTTPError) as error:
                log.info("%s will try again: %s", standin.NAME, error)
            except Exception as error:
                log.exception("%s crashed", standin.NAME)
                self.crashes.append(error)
                self.standins.remove(standin)
                standin.close()
