"""OpenShift on AWS with one GPU MachineSet, made by hand as rh-aiservices-bu/ocp-gpu-setup describes.

It takes the options of `openshift-aws`, and those in docs/lab-gitops.md.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from lab import by_hand
from lab.clusters import openshift_aws
from lab.core import Lab, check_options


def build(
    lab: Lab,
    instance_type: str = "g6e.2xlarge",
    replicas: int = 1,
    spot: bool = False,
    stray_driver: bool = True,
    time_slicing: int = 0,
    mig: str | Mapping[str, int] = "",
    autoscale: Sequence[int] = (),
    gpu_quotas: Mapping[str, int] | None = None,
    **options: Any,
) -> None:
    check_options("hand-made", openshift_aws.build, options)
    openshift_aws.build(lab, **options)
    name = by_hand.set_up_by_hand(lab, instance_type, replicas, spot, stray_driver=stray_driver)
    if isinstance(mig, Mapping):
        by_hand.add_mig(lab, name, "custom", devices=mig)
    elif mig:
        by_hand.add_mig(lab, name, mig)
    if time_slicing:
        by_hand.add_time_slicing(lab, time_slicing)
    if autoscale:
        by_hand.add_autoscaler(lab, name, autoscale[0], autoscale[-1])
    for namespace, gpus in (gpu_quotas or {}).items():
        by_hand.add_gpu_quota(lab, namespace, gpus)
