"""Secrets are masked by where they stand, and ordinary output is left alone."""

import json
import stat
from pathlib import Path

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import loop
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import task as engine
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.passes import Made, Outcome
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.session import Session, Task
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.backend import Change
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.findings import Failure, error
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import CLUSTER_POLICY
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.secrets import MASK, Secrets
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Apply
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operations import snapshot
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operations.diagnose import examine
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operations.render import render
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.record import Record

from tests.unit.cases import CASES
from tests.unit.saved_cluster import DRIVER, Saved, diagnosed

KEY = "Zq7planted9X"


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def policy(**driver):
    return CLUSTER_POLICY.new("policy", spec={"driver": driver})


def record(**driver):
    return Record({"cluster_policy": {"driver": driver}}).config_map("gpuready")


def diff(tmp_path, before, after):
    session = Session(Task("prod", {}, tmp_path, tmp_path, say=lambda line: None))
    write = Apply(CLUSTER_POLICY, after or before)
    loop.keep(session, Outcome(made=[Made("policy", write, Change("update", before, after))]))
    return session.diffs[0]["before"], session.diffs[0]["after"]


def run(tmp_path, work, **variables):
    """The result, and all that the task printed, returned and reported."""
    lines = []
    result = engine.run(Task("prod", variables, tmp_path, tmp_path, say=lines.append), "task", work)
    reports = [path.read_text() for path in tmp_path.glob("out/prod/report.*")]
    assert len(reports) == 2 and "exception" not in result, result
    return result, "\n".join([*lines, str(result), *reports])


def saved_again(folder):
    """The folder that the snapshot playbook would save of the cluster in `folder`."""
    session = Session(Task("prod", {"gpuready_snapshot": str(folder)}, folder.parent, folder.parent))
    for path, content in snapshot._files(session, examine(session).views).items():
        (folder.parent / "again" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder.parent / "again" / path).write_text(content)
    return folder.parent / "again"


PLACES = [
    lambda secret: {"env": env(ANYTHING=secret)},
    lambda secret: {"env": env(WITH_REBOOT=secret)},
    lambda secret: {"env": env(DB_PASSWORD=f"pä{secret}")},
    lambda secret: {"env": {"LICENCE": secret}},
    lambda secret: {"extraEnv": [f"LICENCE={secret}"]},
    lambda secret: {"env": env(AZURE_CLIENT_SECRET=secret)},
    lambda secret: {"env": f"LICENCE={secret}"},
    lambda secret: {"workerEnvs": env(ANYTHING=secret)},
    lambda secret: {"additionalArgs": [f"--licence={secret}"]},
    lambda secret: {"flags": [f"--licence={secret}"]},
    lambda secret: {"args": [f"-p{secret}=="]},
    lambda secret: {"client-secret": secret},
    lambda secret: {"licenseKey": secret},
    lambda secret: {"apiKey": {"value": secret}},
    lambda secret: {"proxy": {"url": f"bob:{secret}@proxy"}},
    lambda secret: {"proxyUrl": f"bob:{secret}@proxy"},
    lambda secret: {"data": {"pod.yaml": f"env:\n  - name: LICENCE\n    value: {secret}\n"}},
    lambda secret: {"data": {"app.yaml": f"db:\n  password: {secret}\n"}},
    lambda secret: {"data": {".env": f"export NGC_API_KEY={secret}"}},
    lambda secret: {"args": [f"--api-key={secret}"]},
    lambda secret: {"args": ["--licence", secret]},
    lambda secret: {"args": [f"-p{secret}"]},
    lambda secret: {"command": ["sh", "-c", f"login {secret}"]},
    lambda secret: {"httpsProxy": f"http://bob:12/{secret}@proxy:3128"},
    lambda secret: {"httpsProxy": f"bob:{secret}@proxy"},
    lambda secret: {"mirror": f"https://bob:a/{secret}@mirror/x"},
    lambda secret: {"mirror": f"bob:{secret}@mirror:8443"},
    lambda secret: {"mirror": f"https://bob@example.com:{secret}@mirror/x"},
    lambda secret: {"mirror": f"https://bob:12/{secret}@mirror:8443/x"},
    lambda secret: {"mirror": f"https://{secret}@mirror/x"},
    lambda secret: {"mirror": f"https://mirror/x.tgz?a=b&sig={secret}"},
]


@pytest.mark.parametrize("holder", [policy, record])
@pytest.mark.parametrize("place", PLACES)
def test_a_diff_shows_that_a_value_changes_and_nothing_of_it(tmp_path, holder, place):
    before, after = diff(tmp_path, holder(**place(KEY)), holder(**place("planted-other")))
    assert "planted" not in before + after
    assert "(changed)" in after and "(changed)" not in before
    assert (before, after) == diff(tmp_path, holder(**place("planted-1")), holder(**place("planted-and-longer")))
    assert diff(tmp_path, holder(**place(KEY)), holder(**place(KEY))) == (before, before)


def test_a_diff_marks_only_the_value_that_changes(tmp_path):
    _, after = diff(tmp_path, policy(env=env(A="1", B="2")), policy(env=env(NEW="0", A="1", B="3", WITH_REBOOT="true")))
    assert yaml.safe_load(after)["spec"]["driver"]["env"] == env(
        NEW=MASK, A=MASK, B=f"{MASK} (changed)", WITH_REBOOT="true"
    )


def test_a_password_is_masked_though_it_looks_like_a_number_or_a_flag():
    hidden = Secrets().hide({"password": 12345678, "args": ["--password", "--planted", "--verbose"]})
    assert hidden == {"password": MASK, "args": ["--password", MASK, "--verbose"]}


def test_ordinary_output_is_left_alone():
    secrets = Secrets()
    given = env(A="true", B="containerd", C="/run/containerd/containerd.sock", D="team-ml-7", E="nvidia.com/gpu")
    given += env(MODEL="llama-3-8b", HTTPS_PROXY="http://bob:openshift@proxy:3128")
    secrets.collect({"namespace": "team-ml-7", "env": given})
    container = {"env": env(DB_PASSWORD="nvidia"), "args": ["device-plugin", "Insufficient memory"]}
    secrets.collect_pods([{"metadata": {"name": "db"}, "spec": {"containers": [container]}}])
    ordinary = [
        {"message": "Pod openshift/llama-3-8b-x2x: Insufficient memory for the nvidia device-plugin"},
        {"message": "true: containerd in team-ml-7 has no nvidia.com/gpu at /run/containerd/containerd.sock"},
        {"message": "pull docker://registry:5000/a/b:1@sha256:0f and b:1@sha256:0f as user:amy@example.com"},
        {"message": 'Get "https://api:6443/apis/user.openshift.io/v1/users/amy@example.com?timeout=10s": EOF'},
        {"labels": {"env": "prod", "command": "train"}, "pools": {"env": {"instance_type": "g6.xlarge"}}},
        {"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "ngc", "key": "key"}}}]},
        {"kubeRbacProxy": {"image": "quay.io/a/b@sha256:0f"}, "noProxy": ".svc", "maxToken": 5, "env": "prod"},
        {"data": {"config.yaml": "flags:\n  migStrategy: mixed\nresources:\n- name: nvidia.com/gpu\n  replicas: 4\n"}},
        {"command": ["/plugin"], "args": ["--verbose", "-shared-dev-num", "4", "-allow-ids=0x56a0,0x56c0"]},
    ]
    assert secrets.hide(ordinary) == ordinary


@pytest.mark.parametrize(
    "said",
    [
        f'Invalid value: core.EnvVar{{Name:"A", Value:"{KEY}"}}, Args:[]string{{"-k", "{KEY}"}}',
        f'Invalid value: {{"env":[{{"name":"A","value":"a\\"{KEY}"}}],"args":["{KEY}"]}}',
        f"Add this to its spec: {policy(env=env(A=KEY))}",
        f"cannot merge map[name:A value:{KEY}]",
        f"proxyconnect bob:{KEY}@proxy:3128 failed",
    ],
)
def test_a_quoted_object_is_masked_though_its_values_were_never_seen(tmp_path, said):
    def work(session):
        raise Failure(error("api-error", "Job a/b", "The write was refused.", evidence=said))

    _, shown = run(tmp_path, work)
    assert "planted" not in shown and MASK in shown


@pytest.mark.parametrize("source", ["inventory", "record"])
def test_a_value_that_the_user_gave_is_masked_where_it_is_quoted(tmp_path, source):
    cluster, given = Saved(), {"env": env(LICENCE="planted-words", OTHER="plänted secret")}
    variables = {"gpuready_cluster_policy": {"driver": given}} if source == "inventory" else {}
    if source == "record":
        cluster.objects["ConfigMap", "record"] = record(**given)

    def work(session):
        session.world()
        raise Failure(error("api-error", "a", "Refused.", evidence='planted-words and "pl\\u00e4nted secret" are bad'))

    _, shown = run(tmp_path, work, gpuready_snapshot=str(cluster.save(tmp_path / "saved")), **variables)
    assert "nted" not in shown and f'{MASK} and "{MASK}" are bad' in shown


def test_a_command_to_be_pasted_stays_whole(tmp_path):
    command = """echo '{"args":["a"],"env":[{"name":"LD_LIBRARY_PATH","value":"/lib64"}]}' | kubectl create -f -"""

    def work(session):
        session.journal.results["next_steps"], session.summarise = [command], True

    result, shown = run(tmp_path, work)
    assert shown.startswith(f"prod: {command}\n")
    assert json.loads(Path(result["report"]).read_text())["next_steps"] == [command]


def test_a_log_line_in_json_is_masked_too():
    secrets = Secrets()
    secrets.collect({"env": env(LICENCE=KEY)})
    assert secrets.hide({"evidence": f'{{"msg":"bad {KEY}"}}'}) == {"evidence": f'{{"msg":"bad {MASK}"}}'}


def test_neither_a_diagnosis_nor_a_snapshot_has_what_a_pod_logs_of_its_settings(tmp_path):
    cluster = Saved()
    cluster.crash(DRIVER, "nvidia-driver-ctr", f"error: nvidia-smi refused \x1b[1m{KEY} with SEAT=planted-words")
    given = {"env": env(SEAT="planted-words"), "args": ["nvidia-smi", f"--licence={KEY}"]}
    cluster.objects["Pod", DRIVER]["spec"]["containers"][0] |= given
    cluster.edit("ClusterPolicy", "policy", spec={"driver": given})
    cluster.objects["ConfigMap", "record"] = record(**given)
    folder = cluster.save(tmp_path / "saved", whole=True)
    first, again = diagnosed(folder), saved_again(folder)
    assert f"nvidia-smi refused {MASK} with SEAT={MASK}" in first.output
    files = [path.read_text() for each in ("saved-out", "again") for path in (tmp_path / each).rglob("*.*")]
    assert "planted" not in first.output + "".join(files)
    assert "--licence=" in (again / "configmaps.json").read_text()
    assert diagnosed(again).report["findings"] == first.report["findings"]


@pytest.mark.parametrize("id", CASES)
def test_a_masked_snapshot_shows_the_same_cause(tmp_path, id):
    cluster, (steps, words) = Saved(), CASES[id]
    for step in steps:
        step(cluster, words)
    folder = cluster.save(tmp_path / "saved", whole=True, form="json")
    with pytest.MonkeyPatch.context() as unmasked:
        unmasked.setattr(Secrets, "hide", lambda self, data: data)
        expected = diagnosed(saved_again(folder)).report["findings"]
    assert diagnosed(saved_again(folder)).report["findings"] == expected


def test_no_control_character_reaches_the_console(tmp_path):
    cluster = Saved()
    cluster.crash(DRIVER, "nvidia-driver-ctr", "error: \x1b[31mred\x1b[0m \x1b]0;title\x07 \x1b[2J \x9b2J \u202e\x08")
    found = diagnosed(cluster.save(tmp_path / "saved", form="json"))
    assert "error: red \\x1b]0;title\\x07" in found.output
    in_diff = diff(tmp_path, None, policy(note="a\u202eb\x1b[2J"))[1]
    for text in (found.output, found.report["findings"][0]["evidence"], in_diff):
        assert text.replace("\n", "").isprintable()


def rendered(tmp_path, cluster, **variables):
    folder = cluster.save(tmp_path / "saved", whole=True)
    given = {"gpuready_snapshot": str(folder), **variables}
    return run(tmp_path, render, gpuready_pools={"own": {"node_selector": "nvidia.com/gpu.present=true"}}, **given)


def test_render_writes_real_values_for_their_owner_and_says_so(tmp_path):
    result, shown = rendered(tmp_path, Saved(), gpuready_cluster_policy={"driver": {"env": env(LICENCE=KEY)}})
    assert not result.get("failed"), shown[:2000]
    (path,) = tmp_path.glob("out/prod/manifests/*/clusterpolicy-*")
    assert yaml.safe_load(path.read_text())["spec"]["driver"]["env"] == env(LICENCE=KEY)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "render-unmasked" in shown and path.name in shown and KEY not in shown


def test_render_never_writes_a_snapshots_mask(tmp_path):
    cluster = Saved()
    cluster.objects["ConfigMap", "record"] = record(env=env(LICENCE=MASK))
    result, shown = rendered(tmp_path, cluster)
    assert result.get("failed") and "render-value-masked" in shown, shown[:2000]
    assert not (tmp_path / "out/prod/manifests").exists()
