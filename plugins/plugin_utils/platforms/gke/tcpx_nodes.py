"""GPUDirect-TCPX on the nodes: the NCCL plugin's installer, the device injector, and the benchmark scripts."""

from collections.abc import Iterable, Iterator

from ...core import consent
from ...core.component import Component
from ...core.pod_errors import crash_error, pull_error
from ...core.world import World
from ...hardware.gke import TCPX_RELEASES
from ...model.compat import override
from ...model.findings import Finding
from ...model.kinds import CONFIG_MAP, DAEMON_SET, NAMESPACE, POD
from ...model.labels import is_ours
from ...model.objects import Obj, dig, is_deleting, labels_of, matches, name_of, ref
from ...model.pods import is_ready, pod_progress
from ...model.steps import OWN, Effect, Need, Step, Waiting
from ...spec.fields import fault
from . import nccl, tcpx
from .foundation import job_namespace, unless_adopted
from .site import GKE, site
from .tcpx import Tcpx


def pairing_faults(given: Tcpx) -> Iterator[Finding]:
    paired = dig(TCPX_RELEASES, given.version, 0)
    if not given.sidecar_version:
        message = f"The sidecar that goes with {given.version} is not known here; it is for {', '.join(TCPX_RELEASES)}."
        yield fault(("gke", "tcpx", "version"), message, "Set sidecar_version from Google's TCPX release notes.")
    elif paired not in (None, given.sidecar_version):
        message = f"The installer {given.version} works only with the sidecar {paired}."
        yield fault(("gke", "tcpx", "sidecar_version"), message, "Set sidecar_version to false.")


def _installed(installer: Obj | None) -> str:
    return dig(installer, "spec", "template", "spec", "initContainers", 0, "image", default="")


def _unready(world: World, daemons: Obj, progress: str) -> Step:
    """Return what a DaemonSet that is short of ready pods waits for."""
    subject, template = ref(daemons), daemons["spec"]["template"]
    pods = world.cluster.find(POD, tcpx.NAMESPACE, template["metadata"]["labels"])
    late = [pod for pod in pods if not is_ready(pod) and not is_deleting(pod)]
    if fault := pull_error("tcpx-image-pull", subject, late, "Check gpuready_gke.tcpx: its versions, and any mirror."):
        return fault
    if fault := crash_error("tcpx-crashing", subject, late):
        return fault
    return Waiting(subject, f"{progress} ({pod_progress(late[0])})" if late else progress)


class TcpxNodes(Component):
    name = "gke-tcpx"
    roles = ("gke_nccl",)
    requires = frozenset({GKE})
    records = ("gke",)

    @override
    def wanted(self, world: World) -> bool:
        return bool(site(world).tcpx_pools)

    @override
    def needs(self, world: World) -> Iterable[Need]:
        own = Need(DAEMON_SET, OWN, tcpx.NAMESPACE), Need(CONFIG_MAP, OWN, site(world).namespace)
        return *own, Need(NAMESPACE, OWN), *consent.NEEDS

    @override
    def check(self, world: World) -> Iterator[Finding]:
        given, live = site(world).tcpx, world.cluster.get(DAEMON_SET, tcpx.INSTALLER, tcpx.NAMESPACE)
        yield from pairing_faults(given)
        if live and not is_ours(live) and not _installed(live).endswith(f":{given.version}"):
            message = f"Somebody else's {ref(live)} installs {_installed(live)}, and the sidecar must pair with that."
            yield fault(("gke", "tcpx", "version"), message, "Set it to that version.")

    @override
    def steps(self, world: World) -> Iterator[Step]:
        here = site(world)
        nodes = [name for name, node in world.nodes.items() if matches(labels_of(node), tcpx.NODE_LABEL)]
        live = world.cluster.get(DAEMON_SET, tcpx.INSTALLER, tcpx.NAMESPACE)
        if live and is_ours(live) and _installed(live) != here.tcpx.plugin_image:
            change = "Replacing NCCL's libraries on the nodes"
            yield from (blocked := consent.vacate(world, self.name, nodes, ref(live), change))
            if world.run.preview:
                yield from (Effect("restart", ref(world.nodes[n]), "its NCCL libraries are replaced") for n in nodes)
            elif blocked:
                return
        yield from job_namespace(world)
        yield unless_adopted(world, CONFIG_MAP, nccl.scripts(here.tcpx, here.namespace))
        waits: list[Step] = []
        for daemons in (tcpx.injector(here.tcpx), tcpx.installer(here.tcpx)):
            yield unless_adopted(world, DAEMON_SET, daemons)
            live = world.cluster.get(DAEMON_SET, name_of(daemons), tcpx.NAMESPACE)
            status = dig(live, "status", default={})
            seen = status.get("observedGeneration") == dig(live, "metadata", "generation", default=0)
            ready = min(status.get("numberReady", 0), status.get("updatedNumberScheduled", 0)) if seen else 0
            if ready < len(nodes) or (nodes and _installed(live) != _installed(daemons) and live and is_ours(live)):
                waits.append(_unready(world, daemons, f"it is ready on {ready} of {len(nodes)} nodes"))
        yield from waits or consent.release(world, self.name)
