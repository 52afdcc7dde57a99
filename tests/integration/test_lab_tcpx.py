"""The lab's NCCL test passes only on a complete GPUDirect-TCPX stack."""

import json
import re

import pytest

from lab.google.networks import NETWORK, PARAMS
from lab.objects import dig, is_true, new, workload
from tests.integration.gke_support import INSTANT, Client, pool
from tests.integration.lab_by_hand import until

IMAGES = "us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx"
PLUGIN = f"{IMAGES}/nccl-plugin-gpudirecttcpx-dev:v3.1.9"
VPCS = ["vpc1", "vpc2", "vpc3", "vpc4"]
DEVICES = [{"path": f"/dev/nvidia{end}"} for end in (*range(8), "ctl", "-uvm")]
SCRIPT = """/scripts/container_entry.sh daemon &
if [ "$JOB_COMPLETION_INDEX" = 0 ]; then
  /scripts/init_ssh.sh $HOSTS; cd /scripts; /scripts/gen_hostfiles.sh $HOSTS
  /scripts/run-nccl.sh all_reduce_perf "$LD_LIBRARY_PATH" 8 eth1,eth2,eth3,eth4 1M 8G 2
else
  while ssh -p 222 "$HEAD" true; do sleep 5; done
fi"""


def container(name, image, command, mounts, capability=None, **more):
    return {
        "name": name,
        "image": image,
        "command": command,
        "env": [{"name": "LD_LIBRARY_PATH", "value": "/usr/local/nvidia/lib64"}],
        "securityContext": {"capabilities": {"add": [capability]}} if capability else {"privileged": True},
        "volumeMounts": [{"name": host.strip("/").replace("/", "-"), "mountPath": at} for host, at in mounts.items()],
        **more,
    }


def pod(init, main):
    names = {mount["name"] for part in (init, main) for mount in part["volumeMounts"]}
    return {
        "initContainers": [init],
        "containers": [main],
        "volumes": [{"name": name, "hostPath": {"path": "/" + name.replace("-", "/")}} for name in sorted(names)],
        "nodeSelector": {"cloud.google.com/gke-accelerator": "nvidia-h100-80gb"},
        "tolerations": [{"operator": "Exists"}],
    }


def install(api):
    script = "/scripts/container_entry.sh install --install-nccl; cp -r /var/lib/tcpx/lib64/. /usr/local/nvidia/lib64"
    mounts = {"/var/lib": "/var/lib", "/home/kubernetes/bin": "/usr/local"}
    installer = container("installer", PLUGIN, ["sh", "-c", script], mounts)
    mounts = {"/dev": "/dev", "/var/run/nri": "/var/run/nri"}
    injector = container("injector", "gcr.io/gke-release/nri-device-injector", [], mounts)
    api.create(workload("DaemonSet", "tcpx", "kube-system", pod(installer, injector)))
    until(lambda: dig(api.get("apps/v1", "DaemonSet", "tcpx", "kube-system"), "status", "numberReady") == 2)


def outcome(api, name, sidecar="v2.0.12", devices=DEVICES, script=SCRIPT, gpus=8):
    """Run two ranks, and return the logs of the first, its sidecar's included."""
    command = "/tcpgpudmarxd/build/app/tcpgpudmarxd --gpu_nic_preset a3vm --gpu_shmem_type fd --uds_path /run/tcpx"
    mounts = {"/home/kubernetes/bin/nvidia/lib64": "/usr/local/nvidia/lib64", "/run/tcpx": "/run/tcpx"}
    mounts |= {"/sys": "/hostsysfs", "/proc/sys": "/hostprocsysfs"}
    image = f"{IMAGES}/tcpgpudmarxd-dev:{sidecar}"
    daemon = container("daemon", image, command.split(), mounts, "NET_ADMIN", restartPolicy="Always")
    test = container("test", PLUGIN, ["bash", "-c", script], {"/run/tcpx": "/tmp"}, "IPC_LOCK")
    test["resources"] = {"limits": {"nvidia.com/gpu": gpus}}
    interfaces = [{"interfaceName": f"eth{index}", "network": vpc} for index, vpc in enumerate(["default", *VPCS])]
    annotations = {
        "networking.gke.io/default-interface": "eth0",
        "networking.gke.io/interfaces": json.dumps(interfaces),
        "devices.gke.io/container.daemon": json.dumps(devices),
    }
    meta = {"labels": {"app": "nccl"}, "annotations": annotations}
    spec = pod(daemon, test) | {"restartPolicy": "Never", "subdomain": "nccl"}
    ranks = [api.create(new("v1", "Pod", f"{name}-{index}", "default", meta, spec=spec)) for index in range(2)]
    first = api.path_of(ranks[0])
    until(lambda: api.request("GET", first)["status"]["phase"] in ("Succeeded", "Failed"))
    log = "".join(api.open("GET", f"{first}/log?container={part}").data.decode() for part in ("daemon", "test"))
    for rank in ranks:
        api.delete(rank, gracePeriodSeconds=0)
    return log


def bandwidth(log):
    return float(re.search(r"# Avg bus bandwidth    : ([\d.]+)", log)[1])


@pytest.mark.slow
def test_nccl_needs_every_part(start_lab):
    quick = dict.fromkeys(("gke-driver", "gke-node-boot", "gke-network", "tcpx-install", "nccl"), 0)
    lab = start_lab("gke-a3-high", delays=INSTANT | quick, existing="c")
    cloud, api = Client(lab), lab.api
    for index, name in enumerate(VPCS):
        cloud.vpc(name, f"10.{index}.0.0/24")
    for name, vpc in (*zip(VPCS, VPCS, strict=True), ("own", "shared")):
        api.create(new(*PARAMS, name, spec={"vpc": vpc, "vpcSubnet": vpc, "deviceMode": "NetDevice"}))
        reference = {"group": "networking.gke.io", "kind": PARAMS[1], "name": name}
        api.create(new(*NETWORK, name, spec={"type": "Device", "parametersRef": reference}))
    cloud.add_pool(pool(networks=VPCS))
    until(
        lambda: (
            "DeviceModeCantUseDefaultVPC" in str(api.get(*PARAMS, "own"))
            and is_true(api.get(*NETWORK, "vpc4"), "Ready")
        )
    )
    assert not is_true(api.get(*NETWORK, "own"), "Ready")
    api.create(new("v1", "Service", "nccl", "default", spec={"clusterIP": "None", "selector": {"app": "nccl"}}))
    assert "no CUDA-capable device" in outcome(api, "no-injector")
    install(api)
    assert "no CUDA-capable device" in outcome(api, "no-devices", devices=DEVICES[1:])
    assert "does not work with" in outcome(api, "unpaired", sidecar="v2.0.15")
    assert "only 4 were found" in outcome(api, "half", gpus=4)
    assert "No such file" in outcome(api, "made-up", script=SCRIPT.replace("run-nccl", "all-reduce"))
    good = outcome(api, "good")
    assert len(re.findall(r"(?m)^#  Rank", good)) == 16
    assert re.search(r"(?m)^ +8589934592 +2147483648 +float +sum +-1( +[\d.]+){3} +N/A", good)
    lab.faults.add("slow-nccl")
    assert bandwidth(outcome(api, "slow")) < bandwidth(good) / 10
    assert "Using network" not in good
    lab.faults.clear()
    verbose = f"export NCCL_DEBUG=INFO\n{SCRIPT}"
    assert outcome(api, "verbose", script=verbose).count("NCCL INFO Using network GPUDirectTCPX_v7") == 16
    lab.faults.add("nccl-sockets")
    sockets = outcome(api, "sockets", script=verbose)
    assert sockets.count("NCCL INFO Using network Socket") == 16
    assert bandwidth(sockets) < bandwidth(good) / 10
