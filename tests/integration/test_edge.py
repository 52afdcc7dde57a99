"""What Ansible hands to the collection, and what comes back, on each supported ansible-core."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.harness import BIN, ROOT, TIMEOUT
from tests.integration.openshift import NO_AWS, pool
from tests.rights import USER

# `make test-ansible` lists further ansible-playbook programs here.
PROGRAMS = [BIN / "ansible-playbook", *filter(None, os.environ.get("ANSIBLE_PROGRAMS", "").split())]
CLEAN = {"instance_type": "g6e.2xlarge", "replicas": 3, "spot": True, "zones": ["us-east-2b"], "disk_gb": 200}
TYPED = """gpuready_pools:
  gpu:
    instance_type: G6E.2XLARGE
    replicas: "3"
    spot: yes
    zones: us-east-2b
    disk_gb: 200.0
    access:
"""
TEMPLATED = """count: 3
wanted: {instance_type: "{{ 'g6e' }}.2xlarge", replicas: "{{ count }}", spot: "{{ count > 1 }}"}
gpuready_pools:
  gpu: "{{ wanted | combine({'zones': ['us-east-2' ~ 'b'], 'access': unset | default(omit)}) }}"
gpuready_pool_disk_gb: "{{ 100 * 2 }}"
gpuready_max_gpus: "{{ unset | default(omit) }}"
gpuready_result: {typed: {findings: [{evidence: "{{ never_templated }}"}]}}
"""
FLAT = "instance_type=g6e.2xlarge replicas=3 spot=true zones=us-east-2b disk_gb=200"
SECRET = "sha256~planted-in-the-inventory"


def vaulted(text, password="right"):
    return VaultLib().encrypt(text, VaultSecret(password.encode())).decode()


def inline(text, password="right"):
    return "!vault |\n" + "".join(f"      {line}\n" for line in vaulted(text, password).splitlines())


@pytest.fixture(params=PROGRAMS, ids=lambda program: Path(program).parts[-3])
def play(request):
    def run(cluster, *arguments, env=None):
        (cluster.folder / "password").write_text("right")
        found = {"ANSIBLE_COLLECTIONS_PATH": f"{ROOT / 'collections'}:{sysconfig.get_path('purelib')}"}
        return subprocess.run(
            [request.param, "--vault-password-file=password", "-e", f"gpuready_timeout={TIMEOUT}", *arguments],
            cwd=cluster.folder,
            env=cluster.environment({**found, **(env or {})}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )

    return run


def report_of(cluster, host):
    return json.loads((cluster.folder / "out" / host / "report.json").read_text())


def save(cluster):
    (cluster.folder / "saved").mkdir()
    for api_version, kind in (
        ("config.openshift.io/v1", "Infrastructure"),
        ("config.openshift.io/v1", "ClusterVersion"),
        ("machine.openshift.io/v1beta1", "MachineSet"),
        ("packages.operators.coreos.com/v1", "PackageManifest"),
    ):
        listed = {"kind": "List", "items": cluster.lab.api.items(api_version, kind)}
        (cluster.folder / "saved" / f"{kind}.json").write_text(json.dumps(listed))


def test_inventories_as_people_write_them(start_cluster, play):
    cluster = start_cluster("openshift-aws")
    save(cluster)
    same = {
        "clean.yml": yaml.safe_dump(pool("gpu", **CLEAN)),
        "typed.yml": TYPED,
        "windows.yml": "\ufeff" + TYPED.replace("\n", "\r\n"),
        "json.json": json.dumps(pool("gpu", **CLEAN), indent="\t"),
        "templated.yml": TEMPLATED,
        "vaulted-file.yml": vaulted(TYPED),
        "vaulted-values.yml": TYPED.replace("G6E.2XLARGE\n", inline("g6e.2xlarge\n")).replace('"3"\n', inline("3")),
    }
    login = f"{TYPED}gpuready_connection:\n  api_key: {SECRET}\n  host: "
    refused = {
        "undefined.yml": (login + '"{{ missing }}"', "gpuready_connection", "'missing' is undefined"),
        "braces.yml": (login + f'"{SECRET}{{{{"', "gpuready_connection", "!unsafe"),
        "other-vault.yml": (login + inline("https://127.0.0.1:1", "wrong"), "gpuready_connection", "vault"),
        "pools.json": (json.dumps({"gpuready_pools": {f"p{n}": CLEAN for n in range(101)}}), "gpuready_pools", "100"),
        "teams.json": (json.dumps({"gpuready_teams": {f"t{n}": {} for n in range(5000)}}), "gpuready_teams", "limit"),
        "huge.json": (
            json.dumps({"gpuready_cluster_policy": {"a": "b" * 4_000_000}}),
            "gpuready_cluster_policy",
            "4 MB",
        ),
    }
    files = same | {name: text for name, (text, _, _) in refused.items()}
    (cluster.folder / "host_vars").mkdir()
    for name, text in files.items():
        (cluster.folder / "host_vars" / name).write_text(text)
    hosts = [*(Path(name).stem for name in files), "ini " + " ".join(f"gpuready_pool_{x}" for x in FLAT.split())]
    (cluster.folder / "hosts").write_text("\n".join(["[gpu_clusters]", *hosts]))

    done = play(cluster, "-i", "hosts", ROOT / "playbooks/render.yml", "-e", "gpuready_snapshot=saved", "-vvv")

    def manifests(host):
        return {path.name: path.read_text() for path in (cluster.folder / "out" / host).rglob("*.yaml")}

    (machine_set,) = (yaml.safe_load(text) for name, text in manifests("clean").items() if "machineset" in name)
    assert machine_set["spec"]["replicas"] == 3
    for host in ("ini", *(Path(name).stem for name in same)):
        assert manifests(host) == manifests("clean"), (host, report_of(cluster, host)["findings"])
    for name, (_, variable, said) in refused.items():
        first = report_of(cluster, Path(name).stem)["findings"][0]
        assert (first["id"], first["object"]) == ("invalid-input", variable) and said in json.dumps(first), first
        assert manifests(Path(name).stem) == {}
    assert SECRET not in done.stdout and "Traceback" not in done.stdout


@pytest.mark.slow
def test_a_host_keeps_its_environment_to_itself(start_cluster, play):
    cluster = start_cluster("openshift-aws")
    plane = cluster.lab.plane
    tasks = [{"gpuready.cluster.operate": {"operation": "preflight"}}] * 2
    book = {"hosts": "all", "connection": "local", "gather_facts": False, "environment": "{{ env }}", "tasks": tasks}
    own = {"K8S_AUTH_HOST": plane.url, "K8S_AUTH_API_KEY": "planted-token", "K8S_AUTH_SSL_CA_CERT": str(plane.ca)}
    hosts = {"first": {**pool(), "env": own}, "second": {**pool(), "env": {}}}
    (cluster.folder / "play.json").write_text(json.dumps([book]))
    (cluster.folder / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
    done = play(cluster, "-i", "hosts.json", "play.json", "--forks=1", "-vvv", env=NO_AWS)
    assert report_of(cluster, "first")["findings"][0]["id"] == "unauthorized"
    assert (report_of(cluster, "second")["user"], report_of(cluster, "second")["verdict"]) == (USER, "unverified")
    assert "planted-token" not in done.stdout


def test_no_planted_secret_reaches_any_output(start_cluster, play):
    proxy = {"httpsProxy": "http://bob:planted-cluster-proxy@127.0.0.1:1"}
    cluster = start_cluster("openshift-aws", proxy=proxy, faults=["broken-gpu"])
    plane = cluster.lab.plane
    connection = {
        "kubeconfig": json.loads(plane.kubeconfig().read_text()),
        "proxy": "http://bob:planted-proxy-url@127.0.0.1:1",
        "no_proxy": "127.0.0.1",
        "proxy_headers": {"proxy_basic_auth": "bob:planted-proxy-header"},
    }
    variables = [
        {"name": "NGC_API_KEY", "value": "planted-ngc-key"},
        {"name": "HTTPS_PROXY", "value": "http://bob:planted-driver-proxy@127.0.0.1:1"},
    ]
    host = {**pool(), "gpuready_connection": connection, "gpuready_cluster_policy": {"driver": {"env": variables}}}
    groups = {"gpu_clusters": {"children": {"gpu_canaries": {"hosts": {"east": host}}}}}
    (cluster.folder / "hosts.json").write_text(json.dumps(groups))
    env = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "planted-aws-key", "K8S_AUTH_API_KEY": "planted-aap-token"}
    env |= {"ANSIBLE_SHOW_CUSTOM_STATS": "1", "ANSIBLE_LOG_PATH": str(cluster.folder / "ansible.log")}

    def run(playbook, *arguments):
        done = play(cluster, "-i", "hosts.json", ROOT / "playbooks" / playbook, "-vvv", "--diff", *arguments, env=env)
        written = [cluster.folder / "ansible.log", *(p for p in cluster.folder.glob("out/**/*") if p.is_file())]
        for where, text in [("output", done.stdout), *((path, path.read_text()) for path in written)]:
            assert not [line for line in text.splitlines() if "planted-" in line or plane.tokens["admin"] in line], (
                where
            )
        return done

    broken = run("site.yml")
    assert broken.returncode and "NGC_API_KEY" in broken.stdout, broken.stdout
    assert "failed" in broken.stdout.partition("CUSTOM STATS")[2]
    cluster.lab.faults.clear()
    mended = run("site.yml")
    assert (mended.returncode, report_of(cluster, "east")["verdict"]) == (0, "verified"), mended.stdout
    for playbook in ("diagnose.yml", "snapshot.yml"):
        assert run(playbook).returncode == 0
    del host["gpuready_cluster_policy"]  # from here on, only the record and the cluster know the values
    (cluster.folder / "hosts.json").write_text(json.dumps(groups))
    leaving = run("teardown.yml", "--check", "-e", "gpuready_confirm=east")
    assert "NGC_API_KEY" in leaving.stdout and "gpuready-record" in leaving.stdout, leaving.stdout
