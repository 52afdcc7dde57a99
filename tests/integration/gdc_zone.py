"""A GDC zone in the lab, with both of its API servers."""

from lab.gdc.management import BINDING, CLUSTER, GdcManagement
from tests.gdc_support import air_gapped

A100 = {"instance_type": "a2-highgpu-1g-gdc"}
WHOLE = "nvidia.com/gpu-pod-NVIDIA_A100_PCIE_40GB"


class Zone:
    def __init__(self, start_cluster, delays=None, **options):
        delays = {"gdc-machine": 0, "gdc-gpu": 0, **(delays or {})}
        self.cluster = cluster = start_cluster("gdc-airgapped", delays=delays, mirrored=["docker.io"], **options)
        self.standin = cluster.lab.standin(GdcManagement)
        self.api = self.standin.kube.api

    def run(self, pools, playbook="site", check=False, roles=None, env=None, **more):
        return self.cluster.run(air_gapped(self.cluster, pools, **more), playbook, check=check, roles=roles, env=env)

    def resource(self):
        return self.api.get(*CLUSTER, "ml-1", "platform")

    def entries(self):
        return {entry["name"]: entry for entry in self.resource()["spec"]["nodePools"]}

    def bound(self):
        """The projects of each binding, by its name."""
        found = self.api.items(*BINDING, "platform")
        return {each["metadata"]["name"]: each["spec"]["selector"]["nameSelector"]["matchNames"] for each in found}

    def write(self, entries):
        self.api.patch(self.resource(), {"spec": {"nodePools": list(entries)}})

    def refuses(self, pools, *words, **more):
        before = self.resource()["metadata"]["generation"], self.api.items(*BINDING, "platform")
        run = self.run(pools, **more).refused(*words)
        assert (self.resource()["metadata"]["generation"], self.api.items(*BINDING, "platform")) == before
        return run
