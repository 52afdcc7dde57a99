"""GKE's pure parts: TCPX in a user's job, NCCL's scripts and output, comparing resources, and the manual."""

import json
import os
import re
import subprocess

import pytest
import yaml
from ansible.errors import AnsibleError
from ansible_collections.gpuready.cluster.plugins.filter.gpu_workload import gpu_workload
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.gcp import iam
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.gcp.resources import same
from ansible_collections.gpuready.cluster.plugins.plugin_utils.hardware.gke import needed_for_tcpx
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.objects import dig
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke import nccl
from ansible_collections.gpuready.cluster.plugins.plugin_utils.platforms.gke.tcpx import Tcpx
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec import inventory
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.fields import flat
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.gke import GKE, with_defaults
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.schema import schema
from jinja2.nativetypes import NativeEnvironment

from tests.harness import ROOT

MANUAL = (ROOT / "docs/gke.md").read_text()
POOLS = {"a3-high": {"instance_type": "a3-highgpu-8g"}}
TCPX = Tcpx.of(with_defaults({}))


def job(**container):
    spec = {"restartPolicy": "Never", "containers": [{"name": "train", "image": "example.com/train:1", **container}]}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "j"}, "spec": {"template": {"spec": spec}}}


def placed(manifest, gpus=8, **gke):
    return gpu_workload(manifest, "a3-high", gpus, pools=POOLS, platform="gke", gke=gke)


def env_of(template):
    return {each["name"]: each["value"] for each in template["spec"]["containers"][0]["env"]}


def test_a_whole_node_job_gets_tcpx():
    result = placed(job(env=[{"name": "NCCL_ALGO", "value": "Tree"}, {"name": "LD_LIBRARY_PATH", "value": "/opt"}]))
    template = result["spec"]["template"]
    annotations, (sidecar,) = template["metadata"]["annotations"], template["spec"]["initContainers"]
    networks = [each["network"] for each in json.loads(annotations["networking.gke.io/interfaces"])]
    assert networks == ["default", "vpc1", "vpc2", "vpc3", "vpc4"]
    assert len(yaml.safe_load(annotations["devices.gke.io/container.tcpx-daemon"])) == 10
    assert sidecar["image"].endswith("/tcpgpudmarxd-dev:v2.0.12") and sidecar["restartPolicy"] == "Always"
    assert sidecar["command"][-2:] == ["--setup_param", '\\"--verbose 128 2 0 \\"']
    env = env_of(template)
    assert (env["NCCL_ALGO"], env["LD_LIBRARY_PATH"]) == ("Tree", "/opt:/usr/local/nvidia/lib64")
    assert env["NCCL_GPUDIRECTTCPX_TX_BINDINGS"] == (
        "eth1:8-21,112-125;eth2:8-21,112-125;eth3:60-73,164-177;eth4:60-73,164-177"
    )
    mounted = {m["name"] for each in (sidecar, *template["spec"]["containers"]) for m in each["volumeMounts"]}
    assert mounted == {volume["name"] for volume in template["spec"]["volumes"]}
    assert placed(result) == result


def test_tcpx_fits_in_with_the_job():
    assert "initContainers" not in placed(job(), gpus=4)["spec"]["template"]["spec"]
    own_tmp = placed(job(volumeMounts=[{"name": "scratch", "mountPath": "/tmp"}]))
    assert env_of(own_tmp["spec"]["template"])["NCCL_GPUDIRECTTCPX_UNIX_CLIENT_PREFIX"] == "/run/tcpx"
    assert placed(own_tmp) == own_tmp
    (sidecar,) = placed(placed(job()), tcpx={"version": "3.1.12"})["spec"]["template"]["spec"]["initContainers"]
    assert sidecar["image"].endswith(":v2.0.15")
    with pytest.raises(AnsibleError, match=r"sidecar that goes with v3\.1\.10"):
        placed(job(), tcpx={"version": "v3.1.10"})
    on_host = job()
    on_host["spec"]["template"]["spec"]["hostNetwork"] = True
    with pytest.raises(AnsibleError, match="hostNetwork"):
        placed(on_host)


L4 = {"instance_type": "g2-standard-8"}


def pod_on(pool, gpus=1, **container):
    result = gpu_workload(job(**container), "p", gpus, pools={"p": pool}, platform="gke")
    assert gpu_workload(result, "p", gpus, pools={"p": pool}, platform="gke") == result
    return result["spec"]["template"]


def test_a_gpu_container_finds_the_driver_and_keeps_its_own_path():
    assert "/usr/local/nvidia/lib64" in env_of(pod_on(L4))["LD_LIBRARY_PATH"].split(":")
    own = pod_on(L4, env=[{"name": "LD_LIBRARY_PATH", "value": "/opt"}])
    assert env_of(own) == {"LD_LIBRARY_PATH": "/opt:/usr/local/nvidia/lib64"}
    assert "env" not in pod_on(L4, envFrom=[{"configMapRef": {"name": "theirs"}}])["spec"]["containers"][0]


def test_only_mps_shares_the_hosts_ipc():
    assert pod_on(L4 | {"mps": 4}, gpus=2)["spec"]["hostIPC"] is True
    assert "hostIPC" not in pod_on(L4 | {"time_slicing": 4})["spec"]


@pytest.mark.parametrize("pool", [L4 | {"time_slicing": 4}, {"instance_type": "g2-standard-24", "mps": 4}])
def test_a_container_gets_one_share(pool):
    with pytest.raises(AnsibleError, match="only one share"):
        pod_on(pool, gpus=2)


def test_only_tcpx_itself_counts_as_tcpx():
    log = "".join(f"h:1:2 [0] NCCL INFO Using network {n}\n" for n in ("Socket", "GPUDirectTCPX_v7", "GPUDirectTCPXO"))
    assert [name for name in nccl.networks(log) if nccl.is_tcpx(name)] == ["GPUDirectTCPX_v7"]
    assert len(nccl.networks(log)) == 3


def run_rank(folder, index, mpirun_status=0):
    """The real scripts under bash, with programs that only say how they were called. sshd answers for a while."""
    calls = folder / "calls"
    programs = dict.fromkeys(("service", "sleep", "init_ssh.sh", "gen_hostfiles.sh"), "")
    said = "echo h NCCL INFO Using network Socket; echo h NCCL INFO Connected; echo '# Avg'"
    programs |= {
        "mpirun": f"{said}; exit {mpirun_status}",
        "ssh": f'n=$(grep -c ^ssh {calls}); [ "$n" -gt 1 -a "$n" -lt 6 ]',
    }
    texts = {name: f'#!/bin/sh\necho {name} "$@" >> {calls}\n{end}\n' for name, end in programs.items()}
    texts |= nccl.scripts(TCPX, "default")["data"]
    for name, text in texts.items():
        (folder / name).write_text(text.replace("cd /scripts", f"cd {folder}"))
        (folder / name).chmod(0o755)
    command = nccl.rank_template(TCPX, "run", "a3")["spec"]["containers"][0]["command"]
    env = {"PATH": f"{folder}:{os.defpath}", "JOB_COMPLETION_INDEX": str(index)}
    done = subprocess.run([word.replace("/configs", str(folder)) for word in command], env=env, timeout=60)
    return done.returncode, calls.read_text().splitlines()


@pytest.mark.parametrize("status", [0, 3])
def test_the_first_rank_launches_and_ends_as_mpirun_does(tmp_path, capfd, status):
    ended, calls = run_rank(tmp_path, 0, status)
    assert ended == status
    assert capfd.readouterr().out.splitlines() == ["h NCCL INFO Using network Socket", "# Avg"]
    assert calls[-2] == "gen_hostfiles.sh run-rank-0-0.run run-rank-0-1.run"
    assert "-np 16 --hostfile hostfiles2/hostfile8" in calls[-1] and "/all_reduce_perf " in calls[-1]
    assert "-x NCCL_GPUDIRECTTCPX_RX_BINDINGS=eth1:22-35,126-139;eth2:" in calls[-1]


def test_the_other_rank_ends_once_the_first_has(tmp_path):
    ended, calls = run_rank(tmp_path, 1)
    assert ended == 0 and {call.split()[0] for call in calls} == {"service", "ssh", "sleep"}
    assert calls[-1].endswith("run-rank-0-0.run true")


LOG = """\
#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
     1048576        262144     float     sum      -1    700.0    1.50    2.81      0    720.0    1.46    2.73      0
host:166:166 [0] NCCL INFO comm 0x55 rank 0 nranks 16
  8589934592    2147483648     float     sum      -1   214748   40.00   75.00    N/A   2.1e+05   40.90   76.69    N/A
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 39.3075
"""


def test_bandwidth_comes_only_from_a_whole_and_correct_run():
    assert nccl.bandwidth(LOG) == nccl.Bandwidth(39.3075, 76.69)
    for broken in ("", LOG.rpartition("# Avg")[0], LOG.replace("0 OK", "4 FAILED"), LOG.replace("39.3075", "-nan")):
        assert nccl.bandwidth(broken) is None


@pytest.mark.parametrize(
    ("version", "needed"),
    [
        ("1.29.9-gke.100", "1.30"),
        ("1.33.0-gke.1", ""),
        ("1.34.5-gke.1152999", "1.34.5-gke.1153000"),
        ("1.34.5-gke.1153000", ""),
        ("1.35.2-gke.999", "1.35.2-gke.1485000"),
        ("1.35.10-gke.1", ""),
        ("1.36.0-gke.1", ""),
    ],
)
def test_versions_that_tcpx_needs(version, needed):
    assert needed_for_tcpx(version) == needed


def test_googles_answers_compare_as_they_mean():
    assert same({"on": False, "count": 0, "list": [], "part": {"gone": None}}, {"added": 1})
    assert same([{"a": 1}, {"a": 2}], [{"a": 2, "b": 3}, {"a": 1}])
    for want, have in (({"on": False}, {"on": True}), ([1], [1, 2]), ({"gone": None}, {"gone": "x"}), ({"n": 2}, {})):
        assert not same(want, have)


def test_iam_edits_keep_conditions_and_other_members():
    timed = {"role": "r", "members": ["them", "us"], "condition": {"title": "t"}}
    policy, grant = {"bindings": [timed, {"role": "s", "members": ["them"]}]}, {"members": ["us"], "roles": ["r", "s"]}
    after = iam.granted(policy, grant)
    assert after == [timed, {"role": "r", "members": ["us"]}, {"role": "s", "members": ["them", "us"]}]
    assert iam.revoked({"bindings": after}, grant) == [{**timed, "members": ["them"]}, policy["bindings"][1]]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"version_prefix": 1.3}, "Put it in quotes"),
        ({"maintenance": {"start_time": 600}}, "in quotes"),
        ({"authorized_cidrs": "198.51.100.7/24"}, "198.51.100.0/24 or 198.51.100.7/32"),
        ({"authorized_cidrs": "2001:db8::/64"}, "IPv4"),
        ({"project": 314159265358}, "not its number"),
        ({"min_bus_bandwidth": "fast"}, "GB/s"),
    ],
)
def test_mistyped_settings_name_their_cause(given, words):
    (fault,) = inventory.parse({"gpuready_gke": given}).faults
    assert words in fault.message


def test_the_manuals_table_has_every_setting_and_its_default():
    table = MANUAL.partition("## The blueprint's settings")[2].partition("## Differences")[0]
    named = set(re.findall(r"`gpuready_([\w.*]+)`", table))
    leaves = [path for path, _ in flat(GKE) if not any(other[:-1] == path for other, _ in flat(GKE))]
    assert {name for name in named if name.startswith("gke.")} == {".".join(("gke", *path)) for path in leaves}
    for name in named:
        field = schema()
        for key in name.split("."):
            field = field.item if key == "*" else field.fields[key]
    for path in leaves:
        default = dig(with_defaults({}), *path)
        if (
            default
            and not isinstance(default, list)
            and path[-1] not in ("repository", "injector_image", "pause_image")
        ):
            (row,) = (line for line in table.splitlines() if f"`gpuready_gke.{'.'.join(path)}`" in line)
            assert f"`{default}".lower() in row.split("|")[3].lower()


def test_the_manuals_filter_example():
    variables = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL, re.S)[1]) | {"job": job()}
    jinja = NativeEnvironment()
    jinja.filters["gpuready.cluster.gpu_workload"] = gpu_workload
    expression = re.search(r"```jinja\n(.*?)\n```", MANUAL, re.S)[1]
    result = jinja.from_string(expression).render(variables)
    assert result["spec"]["template"]["spec"]["initContainers"][0]["name"] == "tcpx-daemon"
