"""Who asks for Kueue, and what the cluster has of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ....core.world import World
from ....model.kinds import CRD, DEPLOYMENT
from ....model.objects import Obj, dig
from ....spec.teams import teams
from .manifests import GROUP, Api, Topology


@dataclass(frozen=True)
class OpenQueue:
    """A queue for the whole of a pool, open to every namespace, with a LocalQueue of the same name in one."""

    name: str
    pool: str
    namespace: str = "default"


@dataclass(frozen=True)
class Asked:
    """What a platform wants of Kueue, whatever the teams do."""

    kueue: bool = False  # install it even with no queue of ours
    queues: tuple[OpenQueue, ...] = ()
    jobset: bool = False
    tolerations: tuple[Obj, ...] = ()  # for both controllers
    topologies: Mapping[str, Topology] = field(default_factory=dict)  # by pool


class AsksForQueues:
    """A second base class for such a platform."""

    def queueing(self, world: World) -> Asked:
        raise NotImplementedError


def asked(world: World) -> Asked:
    return world.platform.queueing(world) if isinstance(world.platform, AsksForQueues) else Asked()


def has_queues(world: World) -> bool:
    return any(team.queue for team in teams(world.spec)) or bool(world.once(asked).queues)


def is_wanted(world: World) -> bool:
    return has_queues(world) or world.once(asked).kueue


def api(world: World) -> Api:
    """Return the Kueue API version to use. It is read from the CRD, as a probe could hit a half-installed version."""
    crd = world.cluster.get(CRD, f"clusterqueues.{GROUP}")
    served = {version["name"] for version in dig(crd, "spec", "versions", default=()) if version.get("served")}
    return Api("v1beta1") if "v1beta1" in served and "v1beta2" not in served else Api()


def controller(world: World, name: str = "kueue") -> Obj | None:
    """Return the Deployment of Kueue or cert-manager, however it was installed."""
    found = world.cluster.find(DEPLOYMENT, labels={"app.kubernetes.io/name": name})
    return next((each for each in found if "viz" not in each["metadata"]["name"]), None)
