"""What the tests of changing, parking and removing share."""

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


def everything(cluster):
    """What somebody could have put in the cluster, without what servers and controllers keep for themselves."""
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
        for obj in cluster.lab.api.items(api_version, kind)
    }
