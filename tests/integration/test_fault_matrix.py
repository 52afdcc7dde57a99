"""For each of the lab's faults, the root cause is named first. After its advice is taken, the next run is verified."""

import pytest

from tests.harness import eventually
from tests.integration import advice
from tests.integration.advice import impatient, outside
from tests.integration.openshift import NO_AWS, gpu_machines, pool

pytestmark = pytest.mark.slow

SITE, DIAGNOSE = "site", "diagnose"
BOTH = SITE, DIAGNOSE
# Fault: the finding, words of its evidence, who must name it, and what the user then does. Only site.yml runs a
# workload, and only diagnose need not wait for a deadline where waiting might help.
ON_A_NEW_NODE = {
    "launch": {
        "vcpu-limit": ("machine-quota", "vCPU", BOTH, outside),
        "type-not-offered": ("machine-type-not-offered", "Availability Zone", [SITE], outside),
        "ami-missing": ("machine-failed", "InvalidAMIID", [SITE], outside),
        "instance-profile-missing": ("machine-failed", "IAM Instance Profile", [SITE], outside),
        "security-group-missing": ("machine-network", "no security group found", [SITE], outside),
        "no-capacity": ("machine-no-capacity", "InsufficientInstanceCapacity", [DIAGNOSE], outside),
    },
    "nodes": {
        "instance-vanished": ("machine-instance-gone", "find created instance", [DIAGNOSE], outside),
        "node-never-joins": ("machine-no-node", "Provisioned", [DIAGNOSE], outside),
        "node-not-ready": ("node-not-ready", "NetworkPluginNotReady", [DIAGNOSE], outside),
        "nfd-crash": ("nfd-image-mismatch", "flag provided but not defined", BOTH, outside),
        "operator-crash": ("operator-crash", "problem running manager", BOTH, outside),
    },
    "drivers": {
        "driver-image-missing": ("driver-image-pull", "manifest unknown", BOTH, outside),
        "driver-build-fails": ("driver-build-failed", "output_poll_changed", BOTH, outside),
        "nouveau-loaded": ("driver-nouveau", "nouveau", BOTH, advice.reboot_the_node),
        "secure-boot": ("driver-secure-boot", "Key was rejected", BOTH, advice.delete_the_pod),
        "driver-toolkit-missing": ("driver-toolkit-missing", "rhcos-image-missing", BOTH, outside),
    },
    "operands": {
        "toolkit-crash": ("toolkit-crash", "unable to restart crio", BOTH, outside),
        "plugin-crash": ("nvml-unavailable", "failed to initialize NVML", BOTH, advice.delete_the_pod),
        "validator-fails": ("fabric-manager-down", "system not yet initialized", BOTH, outside),
        "gpu-fell-off-bus": ("gpu-xid", "Xid=79", [DIAGNOSE], outside),
        "broken-gpu": ("proof-failed", "ECC", [SITE], outside),
    },
}
AT_INSTALL = {
    "resolution-failed": ("subscription-unresolved", outside),
    "bundle-unpack-failed": ("bundle-unpack-failed", advice.delete_the_unpack_jobs),
    "ensure-install-plan-failed": ("install-plan-failed", outside),
    "install-plan-failed": ("install-plan-failed", advice.delete_the_plan),
    "install-plan-forbidden": ("install-plan-failed", outside),
    "csv-component-failed": ("csv-failed", outside),
    "csv-no-retry": ("csv-failed", advice.delete_the_csv_and_subscription),
    "csv-failed": ("csv-failed", outside),
}


def first(run):
    return next((each for each in run.report["findings"] if each["severity"] != "info"), {"id": "", "evidence": ""})


def until_first(cluster, id):
    runs = []

    def look():
        runs.append(cluster.run({}, DIAGNOSE, env=NO_AWS))
        return first(runs[-1])["id"] == id

    try:
        eventually(look, 60)
    except AssertionError:
        pytest.fail(runs[-1].output)
    return runs[-1]


def failing(cluster, variables):
    with impatient():
        run = cluster.run(variables, env=NO_AWS)
    assert run.failed and "timeout" not in run.ids(), run.output
    return run


def take_the_advice(cluster, variables, finding, action):
    cluster.lab.faults.clear()
    action(cluster, finding)
    cluster.run(variables, env=NO_AWS).verified()


@pytest.mark.parametrize("group", ON_A_NEW_NODE)
def test_faults_on_a_new_node(start_cluster, group):
    cluster = start_cluster("openshift-aws", delays={"csv-timeout": 600, "machine-resync": 1})
    cluster.run(pool(), env=NO_AWS).verified()
    for fault, (id, words, playbooks, action) in ON_A_NEW_NODE[group].items():
        cluster.lab.faults.add(fault)
        (old,) = gpu_machines(cluster)
        cluster.lab.api.delete(old)
        eventually(lambda old=old["metadata"]["uid"]: old not in str(gpu_machines(cluster)))
        for playbook in playbooks:
            run = failing(cluster, pool()) if playbook == SITE else until_first(cluster, id)
            assert first(run)["id"] == id and words in first(run)["evidence"], run.output
            assert set(run.ids()) <= {id}, run.output
        take_the_advice(cluster, pool(), first(run), action)


@pytest.mark.parametrize("fault", AT_INSTALL)
def test_faults_at_install(start_cluster, fault):
    id, action = AT_INSTALL[fault]
    cluster = start_cluster("openshift-aws", faults=[fault])
    run = failing(cluster, pool())
    assert set(run.ids()) == {id}, run.output
    if fault in ("install-plan-failed", "csv-no-retry"):  # the run ends on the first operator, and the other follows
        eventually(lambda: len(advice.named(cluster, first(until_first(cluster, id)), advice.OLM)) == 2)
    take_the_advice(cluster, pool(), first(until_first(cluster, id)), action)


def test_mig_that_needs_a_reboot(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["mig-needs-reboot"])
    sliced = pool(instance_type="p5.4xlarge", mig="3g.40gb")
    for run in (cluster.run(sliced, env=NO_AWS), until_first(cluster, "mig-failed")):
        assert run.ids() == ["mig-failed"] and "error resetting all GPUs" in first(run)["evidence"], run.output
    take_the_advice(cluster, sliced, first(run), outside)
