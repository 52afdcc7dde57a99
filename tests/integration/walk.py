"""A seeded sequence of edits, playbooks and mishaps on `lived-in`, with what must hold throughout."""

import copy
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from lab.hardware import hardware_of
from lab.objects import annotations_of, is_true, labels_of, name_of, new
from lab.standins.machine_api import MACHINE_SET
from tests.integration.day2_support import MACHINE_API, everything, openshift
from tests.integration.jobs import GPU, NAMESPACE, Jobs, activity, come_to_rest
from tests.integration.walk_edits import EDITS, first_inventory, resize, switch_off

PLAYBOOKS = {"site": 22, "check": 2, "verify": 1, "upgrade": 2, "park": 2, "unpark": 2, "teardown": 1}
MISHAPS = {"": 10, "kill": 3, "second run": 2, "late job": 3, "lost record": 1}
POOL = "gpuready/pool"
OWN_TAINT = {"key": "cooling", "value": "poor", "effect": "PreferNoSchedule"}
RACKED = [
    {"name": "rack-a", "gpu": "L4", "labels": {"rack": "a", "room": "1", "owner": "facilities"}},
    {"name": "rack-b", "gpu": "L4", "labels": {"rack": "b", "room": "1"}, "taints": [OWN_TAINT]},
]
DELAYS = {"driver-build": 0.1, "node-join": 0.1, "machine-launch": 0.1, "policy-reconcile": 0.1, "cuda": 0.0}
CUT_SHORT = {"abandoned", "timeout", "lease-held"}
WAITING_SECONDS, STUCK_SECONDS = 2.5, 15  # with nothing changing


@dataclass
class Step:
    playbook: str
    disruption: str
    mishap: str
    after_writes: int  # when a kill or a late job comes
    when_waiting: str  # what the user does once a run waits for jobs


def _weighted(rng, weights):
    return rng.choices(list(weights), list(weights.values()))[0]


def _apply(edit, rng, inventory):
    """Make an edit, and make it again while it happens to change nothing. Returns what was done."""
    before, done = copy.deepcopy(inventory), "no edit"
    for _ in range(5):
        if edit and inventory == before:
            done = edit(rng, inventory)
    return done


class _User:
    """Sits by one run. The run asks before each write and after each pass whether it has been killed."""

    def __init__(self, walk, step, rng):
        self._walk, self._step, self._rng = walk, step, rng
        self._start = len(walk.lab.plane.audit())
        self._seen, self._since = None, time.monotonic()
        self._thread = threading.current_thread()
        self.killed = self.started_job = self._has_waited = self._names_a_job = False

    def reads(self, line):
        self._has_waited |= "waiting" in line.lower()
        self._names_a_job |= f"{NAMESPACE}/" in line

    def has_killed(self):
        if threading.current_thread() is self._thread and not self.killed:
            self._act()
        return self.killed

    def _act(self):
        step, walk = self._step, self._walk
        writes = len(walk.cluster.writes(self._start))
        if writes >= step.after_writes and step.mishap == "kill":
            self._kill("kill")
        if writes >= step.after_writes and step.mishap == "late job" and not self.started_job:
            self.started_job = True
            come_to_rest(walk.lab)
            walk.start_job(self._rng, "mid-run")
        if (seen := (activity(walk.lab), writes)) != self._seen or not self._has_waited:
            self._seen, self._since = seen, time.monotonic()
        still = time.monotonic() - self._since
        if still > WAITING_SECONDS and step.when_waiting == "kills it":
            self._kill("killed while waiting")
        elif (
            still > WAITING_SECONDS and step.when_waiting == "ends the jobs" and self._names_a_job and walk.jobs.pods()
        ):
            walk.note("the jobs end")
            walk.jobs.end()
        elif still > STUCK_SECONDS:
            self._kill("stuck")

    def _kill(self, why):
        self.killed = True
        self._walk.note(why)


class Walk:
    def __init__(self, start_cluster, seed):
        self.seed, self.tally = seed, Counter()
        self.violations = []  # the walk goes on after one, so that a single run shows them all
        self._harms = 0
        self.cluster = openshift(start_cluster, nodes=RACKED, delays=DELAYS)
        self.lab = self.cluster.lab
        self.jobs = Jobs(self.lab)
        self.inventory = first_inventory(seed)
        self._foreign = everything(self.cluster)
        self.cluster.run(self.inventory).verified()
        self._add_lookalikes()
        self.jobs.witness.most_gpus()

    def note(self, event, detail=""):
        self.tally[event] += 1
        print(f"      {event} {detail}")

    def expect(self, holds, what, evidence=""):
        if not holds:
            print(f"      VIOLATION: {what}")
            self.violations.append(f"After step {self.tally['steps'] - 1}: {what}\n{evidence}")

    def take(self, number):
        """One step. Its choices follow from the seed and its number, and from what the runs before it refused."""
        rng = random.Random(f"{self.seed}/{number}")
        self.tally["steps"] += 1
        disruption = rng.choice(("refuse", "wait"))
        waiting = rng.choice(("ends the jobs", "ends the jobs", "ends the jobs", "kills it", "lets it time out"))
        playbook, mishap = _weighted(rng, PLAYBOOKS), _weighted(rng, MISHAPS)
        step = Step(playbook, disruption, mishap, rng.randint(1, 6), waiting if disruption == "wait" else "")
        edited, edit = copy.deepcopy(self.inventory), None
        if playbook == "upgrade":
            edited["gpuready_operator"]["version"] = "26.7.0"
        elif playbook in ("site", "check"):
            edit = _weighted(rng, EDITS)
        if edit is switch_off:
            step.when_waiting = "kills it"
        print(f"{number:4}. {_apply(edit, rng, edited)}: {step}")
        keeps_refused_edit = rng.random() < 0.25
        self._come_and_go(rng, edited)
        run = self._checked(step, edited, rng)
        errors = set() if CUT_SHORT & set(run.ids()) else set(run.ids())
        accepted = not errors or (errors == {"disruption-refused"} and keeps_refused_edit)
        if accepted and edit is not switch_off and playbook != "check":
            self.inventory = edited
        elif edited != self.inventory:
            self.note("the edit is undone")

    def finish(self):
        """Whatever has happened, once the jobs are over one run converges, and the next writes nothing."""
        print(" end. the jobs end; site, unpark and site")
        self.jobs.end()
        start = len(self.lab.plane.audit())
        inventory = {**self.inventory, "gpuready_max_gpus": 100, "gpuready_timeout": 90}
        run = self.cluster.run(inventory)
        self.expect(not run.failed, "the last site run failed", run.output)
        run = self.cluster.run(inventory, "unpark")
        self.expect(set(run.ids()) <= {"nothing-to-park", "nothing-to-unpark"}, "the last unpark failed", run.output)
        run = self.cluster.run(inventory)
        self.expect(not run.failed and not run.writes, "the cluster has not converged", run.output)
        self._check_foreign(start, run.output)

    def start_job(self, rng, when="", rather_in=()):
        busy = {pod["spec"].get("nodeName") for pod in self.jobs.pods()}
        free = [
            node
            for node in self.lab.api.items("v1", "Node")
            if node["status"]["allocatable"].get(GPU, "0") != "0" and is_true(node, "Ready")
            if name_of(node) not in busy and not node["spec"].get("unschedulable")
        ]
        if free:
            node = rng.choice([each for each in free if labels_of(each).get(POOL) in rather_in] or free)
            self.jobs.start(name_of(node))
            self.note("a job starts", f"on {name_of(node)}, of pool {labels_of(node).get(POOL)} {when}")

    def _come_and_go(self, rng, edited):
        """End some jobs and start others, most often on a pool that is about to change."""
        for pod in self.jobs.pods():
            if rng.random() < 0.5:
                self.jobs.end(pod)
                self.note("a job ends", f"on {pod['spec']['nodeName']}")
        pools = self.inventory["gpuready_pools"]
        changing = [name for name, pool in pools.items() if pool != edited["gpuready_pools"][name]]
        for _ in range(rng.choice((0, 1, 1, 2))):
            self.start_job(rng, rather_in=changing)
        if self.jobs.pods():
            self.tally["beside a job"] += 1

    def _checked(self, step, inventory, rng):
        """Take a step's runs, and check all that must hold during and after them."""
        if step.mishap == "lost record" and (
            record := self.lab.api.get("v1", "ConfigMap", "gpuready-record", "gpuready")
        ):
            self.lab.api.delete(record)
            self.note("the record is deleted")
        start, racked, unfinished = len(self.lab.plane.audit()), self._racked_gpus(), self._upgrade_is_unfinished()
        with ThreadPoolExecutor() as executor:
            other = (
                executor.submit(self._run, *self._second(step, inventory, rng)) if step.mishap == "second run" else None
            )
            run, user = self._run(step, inventory, rng, "lab")
            runs = [run, other.result()[0]] if other else [run]
        output = "\n\n".join(each.output for each in runs)

        harms = self.jobs.harms()[self._harms :]
        self._harms += len(harms)
        self.expect(not harms, "; ".join(harms), output)
        bought = self.jobs.witness.most_gpus()
        most = bought + min(racked, self._racked_gpus())
        ceiling = inventory["gpuready_max_gpus"]
        self.expect(not bought or most <= ceiling, f"{most} GPUs, with a ceiling of {ceiling}", output)
        self.expect(not any("internal-error" in each.ids() for each in runs), "an internal error", output)
        self.expect(not any("write-fight" in each.ids() for each in runs), "writes were undone", output)
        self._check_foreign(start, output)
        refused = bool(set(run.ids())) and not set(run.ids()) & CUT_SHORT
        # A run cannot foresee a late job, and goes on with an upgrade that another began until it meets a busy node.
        surprised = user.started_job or (unfinished and set(run.ids()) == {"disruption-refused"})
        if not other and (step.playbook == "check" or (refused and not surprised)):
            self.expect(not run.writes, f"a refused or --check run wrote: {run.writes}", output)
        self.tally.update({*run.ids(), step.playbook, "bought" if bought else "bought nothing"})
        if run.writes and not run.failed:
            self.tally.update(("wrote and succeeded", f"wrote and {run.verdict}"))
        return run

    def _second(self, step, inventory, rng):
        """Somebody else's run at the same time, from another copy of the inventory."""
        theirs, playbook = copy.deepcopy(inventory), rng.choice(("site", "site", "park", "teardown"))
        if step.playbook == "teardown":
            playbook = "site"
        self.note("a second run", f"of {playbook}, with {resize(rng, theirs)}")
        for name in theirs["gpuready_pools"].keys() - inventory["gpuready_pools"].keys():
            del theirs["gpuready_pools"][name]
        return Step(playbook, step.disruption, "", 0, "kills it"), theirs, rng, "other"

    def _run(self, step, inventory, rng, host):
        settings = {"gpuready_disruption": step.disruption, "gpuready_confirm": host}
        if step.when_waiting == "lets it time out":
            settings["gpuready_timeout"] = 3
        user, check, began = _User(self, step, rng), step.playbook == "check", time.monotonic()
        playbook = "site" if check else step.playbook
        hooks = {"abandoned": user.has_killed, "say": user.reads}
        run = self.cluster.run(inventory | settings, playbook, check=check, host=host, **hooks)
        seconds = time.monotonic() - began
        print(f"      {host}: {run.verdict} {run.ids()}, {len(run.writes)} writes, {seconds:.0f} s")
        with (self.cluster.folder / "runs.log").open("a") as log:
            log.write(f"--- step {self.tally['steps'] - 1}, {host}\n{run.output}\n")
        return run, user

    def _racked_gpus(self):
        """The GPUs of pools that are on no instance. The ceiling counts them too."""
        nodes = [self.lab.api.get("v1", "Node", each["name"]) for each in RACKED]
        return sum(len(hardware_of(node).gpus) for node in nodes if POOL in labels_of(node))

    def _upgrade_is_unfinished(self):
        return any("gpuready/driver-hold" in annotations_of(node) for node in self.lab.api.items("v1", "Node"))

    def _add_lookalikes(self):
        """Other people's objects where ours are: one in our namespace, and a copy of ours with all its labels."""
        before, api = everything(self.cluster), self.lab.api
        api.create(new("v1", "ConfigMap", "notes", "nvidia-gpu-operator", data={"owner": "somebody"}))
        (ours,) = (each for each in api.items(*MACHINE_SET, MACHINE_API) if POOL in labels_of(each))
        for selector in (ours["spec"]["selector"]["matchLabels"], ours["spec"]["template"]["metadata"]["labels"]):
            selector["machine.openshift.io/cluster-api-machineset"] = "spare"
        meta = {"labels": labels_of(ours), "annotations": annotations_of(ours)}
        api.create(new(*MACHINE_SET, "spare", MACHINE_API, meta, spec={**ours["spec"], "replicas": 0}))
        after = everything(self.cluster)
        self._foreign |= {key: after[key] for key in after.keys() - before.keys() if key[2] in ("notes", "spare")}

    def _check_foreign(self, since, output):
        """No foreign object differs or was written to. A GPU node keeps the labels and taints that it came with."""
        shared = {("Node", None, each["name"]) for each in RACKED}
        foreign = {key: value for key, value in self._foreign.items() if key not in shared}
        now = everything(self.cluster)
        for key, was in foreign.items():
            self.expect(now.get(key) == was, f"{key} has changed", f"{was}\n{now.get(key)}\n{output}")
            self._foreign[key] = now.get(key)
        paths = {(f"{kind.lower()}s", namespace, name) for kind, namespace, name in foreign}
        for entry in self.lab.plane.audit()[since:]:
            target = entry.get("objectRef", {})
            namespace = None if target.get("resource") == "namespaces" else target.get("namespace")
            if entry["verb"] in ("update", "patch", "delete") and "dryRun=All" not in entry["requestURI"]:
                path = target["resource"], namespace, target.get("name")
                self.expect(path not in paths, f"{entry['verb']} of {path}", output)
        for each in RACKED:
            node = self.lab.api.get("v1", "Node", each["name"])
            lost = [taint for taint in each.get("taints", []) if taint not in node["spec"].get("taints", [])]
            lost += [key for key in each["labels"] if key not in labels_of(node)]
            self.expect(not lost, f"node {each['name']} has lost {lost}", output)
