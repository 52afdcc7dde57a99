"""The gpu_workload filter, and the reading of users' manifests."""

import copy
import json

import pytest
import yaml
from ansible.errors import AnsibleFilterError
from ansible_collections.gpuready.cluster.plugins.filter.gpu_workload import gpu_workload
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients import manifests
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model import yaml_text

from tests.gdc_support import H100, MISINDENTED, SANDBOX_A100, UNCONFINED, container, deployment, pod

GPU = "nvidia.com/gpu"
AWS = {"infer": {"instance_type": "g6e.12xlarge", "taints": ["team=a:NoExecute"]}}
MIG = {"small": {"instance_type": "a3-highgpu-2g-gdc", "mig": "mixed-3"}}
WHOLE = {"big": {"instance_type": "a3-highgpu-4g-gdc"}, "cpu": {"instance_type": "n2-standard-4-gdc"}}


def both(name, count):
    return {"requests": {name: count}, "limits": {name: count}}


def test_a_plain_manifest_gains_all_that_the_pool_needs_once():
    given = pod(container(cpu="2"), nodeSelector={"disk": "ssd"}, tolerations=[{"key": "own", "operator": "Exists"}])
    before = copy.deepcopy(given)
    placed = gpu_workload(given, "infer", "2", pools=AWS)
    assert placed["spec"] == {
        "containers": [{**container(), "resources": {"limits": {"cpu": "2", GPU: 2}, "requests": {GPU: 2}}}],
        "nodeSelector": {"disk": "ssd", "gpuready/pool": "infer"},
        "tolerations": [
            {"key": "own", "operator": "Exists"},
            {"key": GPU, "operator": "Exists", "effect": "NoSchedule"},
            {"key": "team", "operator": "Exists", "effect": "NoExecute"},
        ],
    }
    assert given == before
    assert gpu_workload(placed, pools=AWS) == placed


def test_on_gdc_only_gpu_containers_are_translated_and_unconfined():
    main = container(**{GPU: "2"}) | {"securityContext": {"runAsUser": 7}}
    cache, service = deployment("cache"), {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "s"}}
    given = pod(main, container("log"), initContainers=[container("warm", **{GPU: 1}), container("fetch")])
    placed, *others = gpu_workload([given, cache, service], pools=WHOLE)
    whole = f"nvidia.com/gpu-pod-{H100}"
    assert placed["spec"]["containers"] == [
        {**container(), "resources": both(whole, 2), "securityContext": {"runAsUser": 7, **UNCONFINED}},
        container("log"),
    ]
    assert placed["spec"]["initContainers"] == [
        {**container("warm"), "resources": both(whole, 1), "securityContext": UNCONFINED},
        container("fetch"),
    ]
    assert others == [cache, service]


@pytest.mark.parametrize(
    ("asked", "arguments", "name"),
    [
        ({}, {"pools": MIG, "profile": "4G.47GB"}, f"nvidia.com/mig-4g.47gb-{H100}"),
        ({"nvidia.com/mig-1g.12gb": 1}, {"pools": MIG}, f"nvidia.com/mig-1g.12gb-{H100}"),
        ({GPU: 1}, {"pools": {"p": {"instance_type": "p4d.24xlarge", "mig": "1g.5gb"}}}, "nvidia.com/mig-1g.5gb"),
        ({}, {"pools": {"p": {"instance_type": "p4d.24xlarge", "mig": "1g.5gb"}}, "mig_strategy": "single"}, GPU),
        ({}, {"pools": {"p": {"node_selector": "a=b", "mps": {"replicas": 2, "rename": True}}}}, f"{GPU}.shared"),
        ({GPU: 1}, {"pools": {"p": {"node_selector": "a=b", "vendor": "intel"}}}, "gpu.intel.com/i915"),
        ({GPU: 1}, {"sandbox": {"gpu": "a100"}}, SANDBOX_A100),
    ],
)
def test_the_resource_name_follows_the_pool(asked, arguments, name):
    assert gpu_workload(pod(container(**asked)), **arguments)["spec"]["containers"][0]["resources"] == both(name, 1)


def test_templates_are_found_in_any_kind_and_aliases_are_parted():
    template = {"spec": {"containers": [container()]}}
    cron = {"kind": "CronJob", "spec": {"jobTemplate": {"spec": {"template": template}}}}
    torch = {"kind": "PyTorchJob", "spec": {"pytorchReplicaSpecs": {"Worker": {"template": template}}}}
    placed = gpu_workload({"kind": "List", "items": [cron, torch]}, pools=AWS)
    assert json.dumps(placed).count(json.dumps(both(GPU, 1))) == 2
    shared = {"limits": {"cpu": 1}}
    two = pod(container() | {"resources": shared}, container("log") | {"resources": shared})
    assert gpu_workload(two, pools=AWS, container="main")["spec"]["containers"][1]["resources"] == {
        "limits": {"cpu": 1}
    }


@pytest.mark.parametrize(
    ("manifest", "arguments", "words"),
    [
        (
            MISINDENTED,
            {"sandbox": {"gpu": "A100"}},
            "Deployment pasted, container nginx: requests belongs under resources; limits belongs under resources; "
            "seLinuxOptions belongs under securityContext",
        ),
        (pod(container() | {"resources": {GPU: 1}}), {"pools": AWS}, "gpu belongs under resources.limits"),
        (pod(resources={"limits": {GPU: 1}}), {"pools": AWS}, "resources.limits belongs under a container"),
        (pod(container() | {"resources": ["x"]}), {"pools": AWS}, "resources must be a mapping"),
        (pod(container(), container("b")), {"pools": AWS}, "Set container to one of main, b"),
        (pod(), {"pools": AWS, "container": "x"}, "no container named x"),
        (pod(container(**{GPU: "0.5"})), {"pools": AWS}, "must be a whole number"),
        ({"kind": "Service"}, {"pools": AWS}, "has no pod"),
        (7, {"pools": AWS}, "Expected a Kubernetes object"),
        (pod(), {"pools": AWS, "gpus": 0}, "whole number from 1"),
        (pod(), {"pools": AWS, "gpus": 5}, "a node of infer has 4"),
        (pod(), {"pools": AWS, "pool": "infre"}, "Did you mean infer"),
        (pod(), {"pools": AWS, "profile": "1g.5gb"}, "has no MIG slices"),
        (pod(), {"pools": AWS, "platfrom": "gdc"}, "no such variable"),
        (pod(), {"pools": {"p": {"instance_type": "zz.large"}}}, "not a known machine type on openshift"),
        (pod(), {"pools": MIG}, "Set profile to one of 4g.47gb, 1g.12gb"),
        (pod(), {"pools": MIG, "profile": "2g.24gb"}, "has no 2g.24gb"),
        (pod(), {"pools": {"p": MIG["small"] | {"mig": "1g.12gb"}}, "gpus": 8}, "GDC allows 7"),
        (pod(), {"pools": WHOLE, "pool": "cpu"}, "has no GPUs"),
        (pod(), {"pools": {"p": {"instance_type": "a9-new-2g-gdc"}}}, "not known until it has a node"),
        (pod(), {"platform": "gdc_sandbox"}, "Set gpuready_sandbox.gpu"),
        (pod(), {"sandbox": {"gpu": "H100"}, "profile": "1g.10gb"}, "whole GPUs only"),
    ],
)
def test_what_cannot_run_is_refused(manifest, arguments, words):
    with pytest.raises(AnsibleFilterError, match=words):
        gpu_workload(manifest, **arguments)


_TEXT = yaml.safe_dump(deployment())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", b"\xef\xbb\xbf" + _TEXT.replace("\n", "\r\n").encode()),
        ("a.yaml", _TEXT.encode("utf-16")),
        ("a.yml", f"# first\n---\n---\n{_TEXT}---\n".encode()),
        ("a.json", json.dumps(deployment(), indent="\t").encode("utf-8-sig")),
        ("a.txt", json.dumps({"kind": "List", "items": [deployment()]}, indent="\t").encode()),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    found = [
        each for document in manifests.read(tmp_path / name) if document for each in document.get("items", [document])
    ]
    assert found == [deployment()]


def test_yaml_is_read_as_kubernetes_reads_it():
    assert yaml_text.parse("{day: 2026-01-02, at: 12:30, sign: =, 80: 0x10}") == [
        {"day": "2026-01-02", "at": "12:30", "sign": "=", "80": 16}
    ]


_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"#" * 4_000_001, "limit of 4 MB"),
        (b"[" * 100_000, "nest"),
        (_BOMB.encode(), "expands past the limit"),
        (b"a: &a [*a]", "expands past the limit"),
        (b"kind: A\nkind: B\n", "line 2: the key kind is there twice"),
        (b"image: {{ image }}\n", "templates such as"),
        (b"password: !hunter2\n", "put it in quotes"),
        (b"password: 'hunter2\n", "not usable YAML at line"),
        (b"password: hunter2\xff\n", "Save it as UTF-8"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named_and_never_quoted(tmp_path, content, words):
    (tmp_path / "bad.yaml").write_bytes(content)
    with pytest.raises(ValueError, match=words) as refusal:
        manifests.read(tmp_path / "bad.yaml")
    assert "bad.yaml" in str(refusal.value) and "hunter2" not in str(refusal.value)
