"""The lab does to a running job what the real operators do, and the witness sees it. The collection takes no part."""

import pytest

from lab.objects import env_of, labels_of, name_of, new
from lab.packages.nvidia import bundle
from lab.standins.nvidia import POLICY
from lab.standins.nvidia_operands import CONFIG_DIGEST, OPERANDS, Operator
from tests.integration.jobs import Jobs
from tests.integration.lab_by_hand import OPERATOR, configure, gpus, machine_set, nodes, subscribe_both, until

ENV = [{"name": "A", "value": "b"}]
LIMITS = {"limits": {"memory": "8Gi"}}

pytestmark = pytest.mark.slow


def templates(**spec):
    """The pod templates of the driver and of the MPS daemon."""
    policy = new(*POLICY, "policy", meta={"uid": "1"}, spec={"driver": {}, **spec})
    operator = Operator(OPERATOR, (26, 7, 0), dict(bundle("26.7.0").env), policy, None)
    mps = next(operand for operand in OPERANDS if "mps" in operand.name)
    return [each["spec"]["template"] for each in (operator.driver(policy, "ubuntu24.04", ""), operator.operand(mps))]


@pytest.mark.parametrize(
    ("spec", "effects"),
    [
        ({"driver": {"manager": {"env": ENV}}}, "restart reinstall"),
        ({"driver": {"secretEnv": "keys"}}, "restart reinstall"),
        ({"gds": {"enabled": True}}, "restart reinstall"),
        ({"gdrcopy": {"enabled": True}}, "restart reinstall"),
        ({"hostPaths": {"rootFS": "/host"}}, "restart reinstall"),
        ({"driver": {"resources": LIMITS}}, "restart"),
        ({"driver": {"startupProbe": {"periodSeconds": 5}}}, "restart"),
        ({"daemonsets": {"labels": {"team": "ml"}}}, "restart mps"),
        ({"devicePlugin": {"resources": LIMITS}}, "mps"),
        ({"mig": {"strategy": "single"}}, "mps"),
        ({"devicePlugin": {"env": ENV}}, ""),
        ({"dcgmExporter": {"env": ENV}}, ""),
        ({"gds": {"enabled": False}, "daemonsets": {"priorityClassName": "system-node-critical"}}, ""),
    ],
    ids=str,
)
def test_which_settings_reach_the_driver_and_the_mps_daemon(spec, effects):
    (driver, mps), (new_driver, new_mps) = templates(), templates(**spec)
    digests = {env_of(each["spec"]["containers"][0])[CONFIG_DIGEST] for each in (driver, new_driver)}
    seen = {"restart": driver != new_driver, "reinstall": len(digests) == 2, "mps": mps != new_mps}
    assert [effect for effect, happens in seen.items() if happens] == effects.split()


def test_the_witness_sees_each_harm_and_the_most_gpus(start_lab):
    lab = start_lab("openshift-aws")
    jobs = Jobs(lab)
    subscribe_both(lab)
    sharing = "{version: v1, sharing: {mps: {resources: [{name: nvidia.com/gpu, replicas: 2}]}}}"
    lab.api.create(new("v1", "ConfigMap", "sharing", OPERATOR, data={"mps": sharing}))
    machine_set(lab, "whole", "g6e.2xlarge", replicas=3)
    shared = machine_set(lab, "shared", "g6e.2xlarge", labels={"nvidia.com/device-plugin.config": "mps"})
    policy = configure(lab, devicePlugin={"config": {"name": "sharing"}})
    until(lambda: gpus(lab, "whole") + gpus(lab, "shared") == [{"nvidia.com/gpu": n} for n in (1, 1, 1, 2)])
    first, second, third, mps = (*nodes(lab, "whole"), *nodes(lab, "shared"))

    def harm(pod, obj, patch):
        before = len(jobs.witness.harms())
        lab.api.patch(obj, patch)
        found = until(lambda: jobs.witness.harms()[before:])[0]
        jobs.end(pod)
        return found.removeprefix(f"training/{name_of(pod)} on {pod['spec']['nodeName']} ")

    jobs.end(jobs.start(name_of(first)))
    assert jobs.witness.harms() == []
    limited = {"spec": {"devicePlugin": {"resources": LIMITS}}}
    assert harm(jobs.start(name_of(mps)), policy, limited) == "lost its MPS daemon"
    no_operands = {"metadata": {"labels": {"nvidia.com/gpu.deploy.operands": "false"}}}
    assert harm(jobs.start_with_claim(name_of(first)), first, no_operands) == "lost its driver"
    tainted = {"spec": {"taints": [{"key": "repair", "effect": "NoExecute"}]}}
    assert harm(jobs.start_with_claim(name_of(second)), second, tainted) in (
        "was evicted or deleted",
        "lost its driver",
    )
    until(lambda: labels_of(lab.api.get("v1", "Node", name_of(third))).get("nvidia.com/gpu-driver-upgrade-state"))
    assert harm(jobs.start_with_claim(name_of(third)), policy, {"spec": {"gds": {"enabled": True}}}) == (
        "was evicted or deleted"
    )

    lab.api.patch(shared, {"spec": {"replicas": 0}})
    until(lambda: not nodes(lab, "shared"))
    assert (jobs.witness.most_gpus(), jobs.witness.most_gpus()) == (4, 0)
