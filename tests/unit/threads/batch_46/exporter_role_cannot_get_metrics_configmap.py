"""The operator's exporter is pointed at a ConfigMap of custom collectors on RKE2, and stops."""

from tests.unit.saved_cluster import EXPORTER, NS
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/issues/706"
SUBJECT = "DCGM exporter"
CAUSE = (
    "The exporter is told to read its metrics ConfigMap through the API, but the Role that operator 23.9.2 gives "
    "its ServiceAccount does not allow get on configmaps. A merged change adds that right to the Role."
)
FINDING = "rbac-denied"
NAMES = ["get configmaps", "from 24.3"]


def build():
    cluster = kubernetes()
    env = [{"name": "DCGM_EXPORTER_CONFIGMAP_DATA", "value": f"{NS}:metrics-config"}]
    cluster.edit("ClusterPolicy", "policy", spec={"dcgmExporter": {"env": env}}, status={"state": "notReady"})
    cluster.add("v1", "ConfigMap", "metrics-config", NS, data={"dcgm-metrics.csv": "DCGM_FI_DEV_SM_CLOCK, gauge, SM"})
    rules = [{"apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"], "verbs": ["use"]}]
    rules.append({"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list"]})
    cluster.add("rbac.authorization.k8s.io/v1", "Role", "nvidia-dcgm-exporter", NS, rules=rules)
    at = 'time="2024-04-26T08:31:07Z" level='
    log = (
        f'{at}info msg="Starting dcgm-exporter"\n'
        f'{at}info msg="DCGM successfully initialized!"\n'
        f'{at}info msg="Collecting DCP Metrics"\n'
        f"{at}fatal msg=\"Could not retrieve ConfigMap '{NS}:metrics-config': "
        rf"configmaps \"metrics-config\" is forbidden: User \"system:serviceaccount:{NS}:nvidia-dcgm-exporter\" "
        rf'cannot get resource \"configmaps\" in API group \"\" in the namespace \"{NS}\""'
    )
    for pod in (EXPORTER, "nvidia-dcgm-exporter-gpu-1"):
        cluster.edit("Pod", pod, spec={"serviceAccountName": "nvidia-dcgm-exporter"})
        cluster.objects["Pod", pod]["spec"]["containers"][0]["env"] = env
        cluster.crash(pod, "nvidia-dcgm-exporter", log)
    return cluster
