"""Credentials with odd characters, oversized input, words that clear a setting, versions and quantities."""

import base64
import json
import random
import socket
import subprocess

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients import documents
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.connection import Connection
from ansible_collections.gpuready.cluster.plugins.plugin_utils.clients.gcp.api import Api
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import task as engine
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.session import Task
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.devices import mig
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.labelling import nfd
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model import yaml_text
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Failure
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.pods import quantity
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.secrets import Secrets
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.text import version_key
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operations.diagnose import diagnose
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.inventory import parse
from kubernetes.utils import parse_quantity

from lab import packages
from tests.harness import BIN, ROOT
from tests.unit.saved_cluster import Saved, diagnosed


@pytest.fixture
def host():
    """The address of a port of our own that accepts no connection."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def kubeconfig(host, token):
    return {
        "clusters": [{"name": "a", "cluster": {"server": host}}],
        "users": [{"name": "a", "user": {"token": token}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "current-context": "a",
    }


def refusal(tmp_path, variables):
    lines = []
    result = engine.run(Task("prod", variables, tmp_path, tmp_path, say=lines.append), "diagnose", diagnose)
    report = (tmp_path / "out/prod/report.json").read_text()
    assert "planted" not in f"{lines} {result} {report}"
    (finding,) = json.loads(report)["findings"]
    return finding["id"], finding["message"]


@pytest.mark.parametrize("odd", ["\n", "\r\n", " ", "\x00", "\u200b", "…"])
@pytest.mark.parametrize("source", ["variable", "environment", "kubeconfig"])
def test_a_token_that_cannot_be_sent_is_refused_and_not_shown(tmp_path, monkeypatch, host, source, odd):
    token, variables = f"planted{odd}planted", {}
    if source == "environment":
        monkeypatch.setenv("K8S_AUTH_HOST", host)
        monkeypatch.setenv("K8S_AUTH_API_KEY", token.replace("\x00", "\x01"))
    elif source == "variable":
        variables["gpuready_connection"] = {"host": host, "api_key": token}
    else:
        (tmp_path / "config").write_text(yaml.safe_dump(kubeconfig(host, token)))
        variables["gpuready_connection"] = {"kubeconfig": str(tmp_path / "config")}
    id, message = refusal(tmp_path, variables)
    assert id == "invalid-input" and "at character 8" in message


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"username": "amy", "password": "planted\nplanted"}, "password has a line break"),
        ({"api_key": "a", "proxy_headers": {"proxy_basic_auth": "a:planted\nb"}}, "proxy_basic_auth has a line break"),
        ({"api_key": "a", "impersonate_user": "planted\nplanted"}, "User has a line break"),
        ({"client_cert": "planted" * 99, "client_key": "planted" * 99}, "file given does not exist"),
    ],
)
def test_other_odd_credentials_are_refused_and_not_shown(tmp_path, host, options, words):
    assert words in refusal(tmp_path, {"gpuready_connection": {"host": host, **options}})[1]


def test_a_password_is_sent_in_utf_8(host):
    headers = Connection({"host": host, "username": "amy", "password": "p€ß"}, Secrets()).headers()
    assert base64.b64decode(headers["Authorization"].removeprefix("Basic ")).decode() == "amy:p€ß"


def test_a_google_token_with_a_line_break_is_refused(monkeypatch):
    monkeypatch.setenv("GCP_ACCESS_TOKEN", "planted\nplanted")
    with pytest.raises(Failure, match="GCP_ACCESS_TOKEN: The access token has a line break"):
        Api(Secrets())


def aliases(levels, leaf="x"):
    """A YAML mapping on one line, whose last entry stands for 10 ** levels leaves."""
    rows = [f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 10)}]" for level in range(1, levels + 1)]
    return f"{{a0: &a0 {leaf}, {', '.join(rows)}}}"


def config_map(data):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata: {data}\n"


HUGE = {"many values": aliases(7), "much text": aliases(4, "x" * 10_000)}


@pytest.mark.parametrize("size", HUGE)
def test_aliases_past_the_limit_are_refused_everywhere(tmp_path, size):
    with pytest.raises(ValueError, match="the limit of"):
        yaml_text.parse(config_map(HUGE[size]))
    folder = Saved().save(tmp_path / "saved")
    (folder / "huge.yaml").write_text(config_map(HUGE[size]))
    assert "the limit of" in diagnosed(folder).finding("file-skipped")["evidence"]
    (fault,) = parse({"gpuready_cluster_policy": yaml.safe_load(HUGE[size])}).faults
    assert "the limit of" in fault.message


def test_the_limit_holds_for_all_of_a_manifests_documents_together():
    with pytest.raises(ValueError, match="the limit of 400000 values"):
        yaml_text.parse("---\n".join([config_map(aliases(5))] * 4))


def test_a_config_file_in_the_cluster_is_held_to_the_limit_too():
    assert mig.parsed(aliases(7)) is None
    assert nfd.worker_config({"spec": {"workerConfig": {"configData": aliases(7)}}}) == {}
    assert mig.parsed(aliases(2)) == yaml.safe_load(aliases(2))


def test_a_variable_that_holds_itself_is_refused():
    (fault,) = parse({"gpuready_cluster_policy": yaml.safe_load("&a {b: *a}")}).faults
    assert "100 levels of nesting" in fault.message


def test_aliases_within_the_limit_are_expanded():
    expected = yaml.safe_load(config_map(aliases(4)))
    assert yaml_text.parse(config_map(aliases(4))) == documents.read([config_map(aliases(4))])[0] == [expected]
    policy = {"driver": expected["data"]}
    assert parse({"gpuready_cluster_policy": policy}).settings == {"cluster_policy": policy}


def test_a_playbook_refuses_aliases_before_ansible_expands_them(tmp_path):
    variables = f"gpuready_cluster_policy: {aliases(9)}\nshared: *a9\ngpuready_nfd_config: '{{{{ shared }}}}'\n"
    (tmp_path / "huge.yml").write_text(variables)
    folder = Saved().save(tmp_path / "saved")
    done = subprocess.run(
        [BIN / "ansible-playbook", ROOT / "playbooks/diagnose.yml", "-e@huge.yml", f"-egpuready_snapshot={folder}"],
        cwd=tmp_path,
        env={"PATH": str(BIN), "HOME": str(tmp_path), "LANG": "C.UTF-8", "ANSIBLE_CONFIG": str(ROOT / "ansible.cfg")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=60,
    )
    for name in ("gpuready_cluster_policy", "gpuready_nfd_config"):
        assert f"{name}: The value expands past the limit" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize("typed", ["none", "None", "false", "{}", "[]", " { } "])
def test_words_that_clear_a_list_or_labels(typed):
    parsed = parse({"gpuready_pool_taints": typed, "gpuready_pool_labels": typed})
    assert (parsed.faults, parsed.settings) == ((), {"pools": {"gpu": {"taints": [], "labels": {}}}})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("pool_labels", {"a": "b", "c": "d"}),
        ("pool_taints", ["a=b:NoExecute", "none"]),
        ("pool_autoscale", {"min": 0, "max": 2}),
        ("cluster_policy", {}),
        ("pools", {"a": {"replicas": 1}}),
    ],
)
def test_json_text_means_what_it_says(name, value):
    typed = parse({f"gpuready_{name}": json.dumps(value)})
    assert typed == parse({f"gpuready_{name}": value}) and not typed.faults


@pytest.mark.parametrize("typed", ["null", "{", "[" * 5000])
def test_text_that_is_no_list_makes_no_taint(typed):
    assert [fault.object for fault in parse({"gpuready_pool_taints": typed}).faults] == ["gpuready_pool_taints"]


@pytest.mark.parametrize("key", [version_key, packages.version_key])
@pytest.mark.parametrize(
    "ordered",
    [
        "v26.3.9 v26.7.0-alpha.2 v26.7.0-beta.1 v26.7.0-rc.2 v26.7.0-rc.10 v26.7.0 v26.7.1-rc1 v26.7.1",
        "4.20.0-ec.3 4.20.0-rc.1 4.20.0 4.20.0-202510211040 4.20.0-202511010000 4.20.1-rc.0 4.20.1",
        "1.33.4 1.33.4-gke.900 1.33.4-gke.1000 1.33.5-gke.1",
        "570.195.03 580.95.05 580.105.08",
    ],
)
def test_a_pre_release_ranks_below_its_release(key, ordered):
    versions = ordered.split()
    assert sorted(random.Random(1).sample(versions, len(versions)), key=key) == versions
    assert key("v26.7.0-rc.1")[:2] == (26, 7) and key("1.33.4-gke.1000") == (1, 33, 4, 1000)


@pytest.mark.parametrize("suffix", ["", "e3", "E-2", *"numkMGTPE", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"])
def test_a_quantity_is_what_the_kubernetes_package_makes_of_it(suffix):
    texts = [f"{number}{suffix}" for number in ("0", "8", "1.5", "+2", "-3", ".5", "1500")]
    assert list(map(quantity, texts)) == list(map(parse_quantity, texts))
