"""What the tests of changing, parking and removing share."""

from lab.api import NotFound

MACHINE_API = "openshift-machine-api"
OLM = "operators.coreos.com/v1alpha1"
NO_AWS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}


def openshift(start_cluster, **options):
    cluster = start_cluster("lived-in", **options)
    cluster.lab.env.update(NO_AWS)
    return cluster


def pools(**settings):
    return {"gpuready_pools": {name: {"instance_type": "g6e.2xlarge", **given} for name, given in settings.items()}}


def names(objects):
    return sorted(obj["metadata"]["name"] for obj in objects)


def machines(cluster, pool):
    found = cluster.lab.api.items("machine.openshift.io/v1beta1", "Machine", MACHINE_API)
    return [machine for machine in found if machine["metadata"]["labels"].get("gpuready/pool") == pool]


def is_running(cluster, pod):
    now = cluster.lab.api.get("v1", "Pod", pod["metadata"]["name"], pod["metadata"]["namespace"])
    return bool(now) and now["metadata"]["uid"] == pod["metadata"]["uid"] and "deletionTimestamp" not in now["metadata"]


def succeeded(run):
    assert not run.failed, run.output
    return run


def kept_namespaces(run):
    """Those that a teardown left in place, each with the reason."""
    left = (each for each in run.report["findings"] if each["id"] == "left-in-place")
    return {each["object"].split()[1]: each["message"] for each in left if each["object"].startswith("Namespace ")}


def everything(cluster, but=()):
    """What somebody could have put in the cluster, without what servers and controllers keep for themselves.

    The namespaces in `but` are left out with what every namespace holds. Anything else in them still counts.
    """
    kinds = [("v1", kind) for kind in ("Namespace", "Node", "ConfigMap")]
    kinds += [("machine.openshift.io/v1beta1", kind) for kind in ("MachineSet", "Machine")]
    kinds += [(OLM, kind) for kind in ("Subscription", "ClusterServiceVersion", "CatalogSource")]
    kinds += [("operators.coreos.com/v1", "OperatorGroup"), ("autoscaling.openshift.io/v1", "ClusterAutoscaler")]
    kinds += [("autoscaling.openshift.io/v1beta1", "MachineAutoscaler"), ("monitoring.coreos.com/v1", "PrometheusRule")]
    kinds += [("v1", "ServiceAccount"), ("v1", "ResourceQuota"), ("kueue.openshift.io/v1", "Kueue")]
    kinds += [("rbac.authorization.k8s.io/v1", kind) for kind in ("ClusterRoleBinding", "Role", "RoleBinding")]
    kinds += [("kueue.x-k8s.io/v1beta2", kind) for kind in ("ClusterQueue", "LocalQueue", "ResourceFlavor")]
    return {
        (kind, obj["metadata"].get("namespace"), obj["metadata"]["name"]): (
            obj["metadata"]["uid"],
            obj.get("spec"),
            obj.get("data"),
        )
        for api_version, kind in kinds
        for obj in _all(cluster, api_version, kind)
        if not _comes_with(obj, but) and not _is_unpacked_bundle(obj)
    }


def _all(cluster, api_version, kind):
    try:
        return cluster.lab.api.items(api_version, kind)
    except NotFound:  # its operator is not installed
        return []


def _is_unpacked_bundle(obj):
    """OLM keeps each bundle that it has unpacked beside its catalog."""
    return obj["kind"] == "ConfigMap" and "CatalogSource" in str(obj["metadata"].get("ownerReferences"))


def _comes_with(obj, namespaces):
    metadata = obj["metadata"]
    if obj["kind"] == "Namespace":
        return metadata["name"] in namespaces
    automatic = metadata["name"] == "default" or "olm.copiedFrom" in metadata.get("labels", {})
    return automatic and metadata.get("namespace") in namespaces
