"""One run at a time writes to a cluster. The runs here really overlap."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import lease_keeper

from lab.objects import new
from tests.harness import BIN, ROOT, eventually
from tests.integration.day2_support import machines, names, openshift, pools, succeeded
from tests.integration.gke_site import Project

LEASES = "coordination.k8s.io/v1", "Lease"
RBAC = "rbac.authorization.k8s.io/v1"
RIVAL = "ana on bastion, running park (0a1b2c3d)"
MACHINES = {"roles": ["machineset"]}
WAITING = "waiting for another run"


def lease(cluster):
    return cluster.lab.api.get(*LEASES, "gpuready", "default")


def leases(cluster):
    return [each for each in cluster.lab.api.items(*LEASES) if each["metadata"]["name"] == "gpuready"]


def rival_lease(cluster, seconds=30, renewed="2001-01-01T00:00:00.000000Z"):
    spec = {"holderIdentity": RIVAL, "leaseDurationSeconds": seconds, "renewTime": renewed}
    labels = {"app.kubernetes.io/managed-by": "gpuready"}
    return cluster.lab.api.create(new(*LEASES, "gpuready", "default", {"labels": labels}, spec=spec))


def renewing(cluster, held):
    """Return a `say` that renews a rival's Lease once a run waits for it."""
    renewal = {"spec": {"renewTime": "2001-01-01T00:00:05.000000Z"}}
    return lambda line: WAITING in line and cluster.lab.api.patch(held, renewal)


def sized(replicas, **more):
    return {**pools(infer={"replicas": replicas}), **more}


def started(replicas, **more):
    """An inventory whose run returns once it has made its writes."""
    return sized(replicas, gpuready_wait=False, **more)


def replicas(cluster):
    found = cluster.lab.api.items("machine.openshift.io/v1beta1", "MachineSet")
    return sum(each["spec"]["replicas"] for each in found if "gpuready/pool" in each["metadata"].get("labels", {}))


@contextmanager
def overlapping(cluster):
    """Give a hook for one run's `after_task`, which starts a second run and returns once that one waits."""
    with ThreadPoolExecutor(1) as terminal:
        second, said = [], []

        def start(variables, playbook="site"):
            def hook(role):
                if role == "machineset":
                    second.append(terminal.submit(cluster.run, variables, playbook, host="second", say=said.append))
                    eventually(lambda: WAITING in "".join(said) or second[0].done())

            return hook

        yield start, second


def test_two_sizes_at_once_buy_no_more_than_the_larger_and_a_teardown_waits_its_turn(start_cluster):
    cluster = openshift(start_cluster)
    bought = set()

    def count(line):
        bought.update(names(machines(cluster, "infer")))

    with overlapping(cluster) as (start, second):
        cluster.run(sized(3), after_task=start(sized(2)), say=count).verified()
        later = second[0].result().verified()
    count("")
    assert (len(bought), len(machines(cluster, "infer"))) == (3, 2)
    assert "platform-engineer on " in later.output and "running site" in later.output and ", since 20" in later.output
    assert "planning again" in later.output
    assert cluster.writes(lease=True)[0] == "create leases/gpuready" and leases(cluster) == []

    with overlapping(cluster) as (start, second):
        cluster.run(sized(3), after_task=start({"gpuready_confirm": "second"}, "teardown"), say=count).verified()
        removal = succeeded(second[0].result())
    assert WAITING in removal.output
    assert (len(bought), machines(cluster, "infer"), leases(cluster)) == (4, [], [])


def test_a_record_that_moved_after_preflight_is_planned_again_and_its_approval_checked(start_cluster):
    cluster = openshift(start_cluster)
    roles = ["preflight", "machineset"]

    def rival(variables):
        return lambda role: role == "preflight" and succeeded(cluster.run(variables, host="rival", **MACHINES))

    plan = succeeded(cluster.run(started(2), roles=roles, check=True)).report["plan"]
    refused = cluster.run(started(2, gpuready_approved_plan=plan), roles=roles, after_task=rival(started(1)))
    assert (refused.ids(), refused.report["changes"], replicas(cluster)) == (["plan-not-approved"], [], 1)
    assert "still-billing" not in refused.ids("warning") and leases(cluster) == []

    other = {**pools(other={"replicas": 1}), "gpuready_wait": False}
    capped = cluster.run(started(2, gpuready_max_gpus=2), roles=roles, after_task=rival(other))
    assert "the record has changed" in capped.output and "gpuready_max_gpus" in capped.output
    assert (capped.failed, capped.report["changes"], replicas(cluster)) == (True, [], 2)


@pytest.mark.slow
def test_a_live_holder_stops_a_run_and_a_dead_one_does_not_whatever_their_clocks_say(start_cluster):
    cluster = openshift(start_cluster)
    held = rival_lease(cluster)
    planned = succeeded(cluster.run(sized(1), check=True, **MACHINES))
    assert planned.writes == []
    stopped = cluster.run(sized(1, gpuready_timeout=1), say=renewing(cluster, held), **MACHINES).refused(RIVAL)
    assert stopped.ids() == ["lease-held"]

    cluster.lab.api.delete(held)
    rival_lease(cluster, seconds=2, renewed="2999-01-01T00:00:00.000000Z")
    approved = started(1, gpuready_approved_plan=planned.report["plan"])
    assert RIVAL in succeeded(cluster.run(approved, **MACHINES)).output
    assert (replicas(cluster), leases(cluster)) == (1, [])


@pytest.mark.slow
def test_a_run_that_has_lost_its_lease_writes_nothing_more(start_cluster):
    cluster = openshift(start_cluster)
    taken_at = []

    def take(role):
        cluster.lab.api.patch(lease(cluster), {"spec": {"holderIdentity": RIVAL}})
        taken_at.append(len(cluster.lab.plane.audit()))

    run = cluster.run(started(1), roles=["machineset", "nfd"], after_task=take)
    assert run.ids() == ["lease-lost"] and RIVAL in run.output
    assert (cluster.writes(taken_at[0]), lease(cluster)["spec"]["holderIdentity"]) == ([], RIVAL)


@pytest.mark.slow
def test_an_account_without_the_right_is_warned_and_a_refusal_gives_no_advice_to_park(start_cluster):
    cluster = openshift(start_cluster)
    role = cluster.lab.api.get(RBAC, "ClusterRole", "gpuready-openshift")
    cluster.lab.api.patch(role, {"rules": [rule for rule in role["rules"] if rule["resources"] != ["leases"]]})
    run = succeeded(cluster.run(sized(1), **MACHINES))
    assert "not protected" in run.finding("lease-unavailable")["message"] and len(machines(cluster, "infer")) == 1
    assert not [write for write in cluster.writes(lease=True) if "leases" in write]
    assert "lease-unavailable" not in succeeded(cluster.run(sized(1), **MACHINES)).ids("warning")

    for check in (True, False):
        refused = cluster.run(sized(4, gpuready_max_gpus=2), check=check, **MACHINES).refused("gpuready_max_gpus")
        assert "still-billing" not in refused.ids("warning") and "park playbook" not in refused.output


@pytest.mark.slow
def test_on_gke_the_lease_is_taken_once_the_cluster_exists_and_holds_back_writes_to_google(start_cluster):
    project = Project(start_cluster)
    cluster, variables = project.cluster, project.a3(queue=False)
    made = succeeded(project.run(variables, roles=["gke_cluster"]))
    assert "lease-not-yet" in made.ids("info") and "lease-unavailable" not in made.ids("warning")
    assert cluster.writes(lease=True)[0] == "create leases/gpuready" and leases(cluster) == []

    held = rival_lease(cluster)
    project.teardown({**variables, "gpuready_timeout": 1}, say=renewing(cluster, held)).refused("lease-held")
    cluster.lab.api.delete(held)
    succeeded(project.teardown(variables))
    assert leases(cluster) == []


@contextmanager
def own_playbook(cluster, variables):
    """A user's playbook with no summary task, which runs one role and then waits for the file `go`."""
    tasks = [
        {"ansible.builtin.import_role": {"name": "gpuready.cluster.machineset"}},
        {"ansible.builtin.debug": {"msg": "the role is done"}},
        {"ansible.builtin.wait_for": {"path": str(cluster.folder / "go"), "timeout": 120}},
    ]
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": tasks}
    (cluster.folder / "own.yml").write_text(json.dumps([play]))
    env = cluster.environment({"ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections")})
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([BIN / "ansible-playbook", "own.yml"], cwd=cluster.folder, env=env, **pipes) as playbook:
        try:
            assert any("the role is done" in line for line in playbook.stdout)
            yield playbook
        finally:
            (cluster.folder / "go").touch()
            playbook.stdout.read()


@pytest.mark.slow
def test_the_lease_is_renewed_during_a_users_own_task_and_goes_with_the_playbook(start_cluster):
    cluster = openshift(start_cluster)
    with own_playbook(cluster, started(1)) as playbook:
        first = lease(cluster)["spec"]
        assert "running role machineset" in first["holderIdentity"]
        eventually(lambda: lease(cluster)["spec"]["renewTime"] != first["renewTime"])
    assert playbook.returncode == 0
    eventually(lambda: lease(cluster) is None, 20)


@pytest.mark.slow
def test_the_lease_of_a_killed_playbook_goes(start_cluster):
    cluster = openshift(start_cluster)
    with own_playbook(cluster, started(1)) as playbook:
        assert lease(cluster)
        playbook.kill()
        eventually(lambda: lease(cluster) is None, 20)


@pytest.mark.slow
def test_a_lease_whose_machine_died_is_taken_within_a_minute(start_cluster, monkeypatch):
    cluster = openshift(start_cluster)
    with monkeypatch.context() as dead:
        dead.setattr(lease_keeper, "keep", lambda *arguments: None)
        dead.setattr(lease_keeper, "release", lambda *arguments: True)
        succeeded(cluster.run(started(1), **MACHINES))
    assert lease(cluster)
    times = {}

    def note(line):
        times.update({word: time.monotonic() for word in (WAITING, "planning") if word in line and word not in times})

    succeeded(cluster.run(started(2), say=note, **MACHINES))
    assert 25 < times["planning"] - times[WAITING] < 60 and replicas(cluster) == 2


@pytest.mark.slow
def test_a_run_that_waited_for_a_teardown_starts_from_nothing(start_cluster):
    cluster = openshift(start_cluster)
    cluster.run(sized(1)).verified()
    with ThreadPoolExecutor(1) as terminal:
        second, said = [], []

        def start(line):
            if lease(cluster) and not second:
                second.append(terminal.submit(cluster.run, sized(2), host="second", say=said.append))
                eventually(lambda: WAITING in "".join(said) or second[0].done())

        succeeded(cluster.run({"gpuready_confirm": "lab"}, "teardown", say=start))
        assert "running teardown" in second[0].result().verified().output
    assert (len(machines(cluster, "infer")), leases(cluster)) == (2, [])
