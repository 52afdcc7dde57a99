"""What GKE checks in a cluster, and what it adds to the one that it was sent."""

import ipaddress
import re
from typing import Any

from lab.api import Obj
from lab.google.calls import PROJECT, digest, invalid, now
from lab.google.catalog import CHANNELS

_IP_ENDPOINTS = "controlPlaneEndpointsConfig.ipEndpointsConfig"
# Deprecated field, its newer home, and whether one is the negation of the other. Answers hold both.
_TWINS = (
    ("masterAuthorizedNetworksConfig", f"{_IP_ENDPOINTS}.authorizedNetworksConfig", False),
    ("privateClusterConfig.enablePrivateNodes", "networkConfig.defaultEnablePrivateNodes", False),
    ("privateClusterConfig.enablePrivateEndpoint", f"{_IP_ENDPOINTS}.enablePublicEndpoint", True),
)
DEFAULTS: Obj = {
    "addonsConfig": {
        "kubernetesDashboard": {"disabled": True},
        "networkPolicyConfig": {"disabled": True},
        "gcePersistentDiskCsiDriverConfig": {"enabled": True},
    },
    "autoscaling": {"autoscalingProfile": "BALANCED"},
    "controlPlaneEndpointsConfig": {
        "dnsEndpointConfig": {"allowExternalTraffic": False},
        "ipEndpointsConfig": {"enabled": True, "enablePublicEndpoint": True},
    },
    "databaseEncryption": {"state": "DECRYPTED"},
    "defaultMaxPodsConstraint": {"maxPodsPerNode": "110"},
    "ipAllocationPolicy": {"stackType": "IPV4"},
    "legacyAbac": {},
    "loggingConfig": {"componentConfig": {"enableComponents": ["SYSTEM_COMPONENTS", "WORKLOADS"]}},
    "loggingService": "logging.googleapis.com/kubernetes",
    "monitoringConfig": {
        "componentConfig": {"enableComponents": ["SYSTEM_COMPONENTS"]},
        "managedPrometheusConfig": {"enabled": True},
        "advancedDatapathObservabilityConfig": {},
    },
    "monitoringService": "monitoring.googleapis.com/kubernetes",
    "networkConfig": {"defaultEnablePrivateNodes": False, "serviceExternalIpsConfig": {}},
    "releaseChannel": {"channel": "REGULAR"},
    "shieldedNodes": {"enabled": True},
}
# A field of ClusterUpdate: where it lands. Those in MERGED change only the parts that they name.
UPDATES = {
    "desiredAddonsConfig": "addonsConfig",
    "desiredClusterAutoscaling": "autoscaling",
    "desiredControlPlaneEndpointsConfig": "controlPlaneEndpointsConfig",
    "desiredCostManagementConfig": "costManagementConfig",
    "desiredDefaultEnablePrivateNodes": "networkConfig.defaultEnablePrivateNodes",
    "desiredEnablePrivateEndpoint": "privateClusterConfig.enablePrivateEndpoint",
    "desiredLocations": "locations",
    "desiredLoggingConfig": "loggingConfig",
    "desiredMasterAuthorizedNetworksConfig": "masterAuthorizedNetworksConfig",
    "desiredMasterVersion": "currentMasterVersion",
    "desiredMonitoringConfig": "monitoringConfig",
    "desiredPrivateIpv6GoogleAccess": "networkConfig.privateIpv6GoogleAccess",
    "desiredReleaseChannel": "releaseChannel",
    "desiredShieldedNodes": "shieldedNodes",
    "desiredWorkloadIdentityConfig": "workloadIdentityConfig",
}
MERGED = {"desiredAddonsConfig", "desiredControlPlaneEndpointsConfig", "desiredMonitoringConfig"}


def dig(obj: Any, path: str) -> Any:
    for key in path.split("."):
        obj = (obj or {}).get(key)
    return obj


def put(obj: Obj, path: str, value: Any) -> None:
    *parents, last = path.split(".")
    for key in parents:
        obj = obj.setdefault(key, {})
    obj[last] = value


def overlaid(base: Any, over: Any) -> Any:
    """A copy of `base` with `over` on top of it. Null is the same as absent."""
    if over is None:
        base, over = None, base
    if not isinstance(over, dict):
        return [overlaid(None, item) for item in over] if isinstance(over, list) else over
    base = base or {}
    merged = {key: overlaid(base.get(key), over.get(key)) for key in {**base, **over}}
    return {key: value for key, value in merged.items() if value is not None}


def check_name(what: str, name: str) -> None:
    if not re.fullmatch("[a-z]([-a-z0-9]{0,38}[a-z0-9])?", name):
        raise invalid(
            f'{what}.name "{name}" must be lowercase letters, digits and hyphens, start with a letter, '
            "end with a letter or digit, and be no longer than 40 characters."
        )


def check_resource_labels(labels: Obj) -> None:
    for key, value in labels.items():
        if not re.fullmatch("[a-z][-_a-z0-9]{0,62}", key) or not re.fullmatch("[-_a-z0-9]{0,63}", value):
            raise invalid(
                f"Invalid field 'resource_labels': \"{key}={value}\". It must only contain lowercase letters, "
                "numeric characters, underscores and dashes."
            )


def version(asked: str, channel: str) -> str:
    valid = CHANNELS.get(channel, CHANNELS["REGULAR"])
    if asked in ("", "-", "latest"):
        return valid[0 if asked == "latest" else 1]
    for candidate in valid:
        if candidate == asked or candidate.startswith((f"{asked}.", f"{asked}-")):
            return candidate
    raise invalid(f'No valid versions with the prefix "{asked}" found.')


def mirror(cluster: Obj, sent: Obj) -> None:
    """Copy what was `sent` under one of a field's two names to the other."""
    if dig(sent, _TWINS[0][0]) and dig(sent, _TWINS[0][1]):
        raise invalid("master_authorized_networks_config and authorized_networks_config cannot both be specified.")
    for old, new, negated in _TWINS:
        for source, target in ((old, new), (new, old)):
            if (value := dig(sent, source)) is not None:
                put(cluster, source, overlaid(None, value))
                put(cluster, target, not value if negated else overlaid(None, value))


def check(cluster: Obj) -> None:
    check_resource_labels(cluster.get("resourceLabels", {}))
    network = cluster["networkConfig"]
    if network.get("enableMultiNetworking") and network.get("datapathProvider") != "ADVANCED_DATAPATH":
        raise invalid("Multi-networking requires Dataplane V2 (datapath_provider ADVANCED_DATAPATH).")
    if dig(cluster, "workloadIdentityConfig.workloadPool") not in (None, "", f"{PROJECT}.svc.id.goog"):
        raise invalid(f'Currently, the only supported workload pool is "{PROJECT}.svc.id.goog".')
    authorized = cluster.get("masterAuthorizedNetworksConfig", {})
    if authorized.get("cidrBlocks") and not authorized.get("enabled"):
        raise invalid("Authorized networks must be enabled for cidr_blocks to be specified.")
    for block in authorized.get("cidrBlocks", []):
        try:
            ipaddress.ip_network(block.get("cidrBlock", ""))
        except ValueError:
            raise invalid(f'Invalid master authorized networks: "{block.get("cidrBlock")}" is no valid CIDR.') from None
    for config in ("monitoringConfig", "loggingConfig"):
        components = dig(cluster, f"{config}.componentConfig.enableComponents") or []
        if components and "SYSTEM_COMPONENTS" not in components:
            raise invalid(f"{config} must include SYSTEM_COMPONENTS when it includes any other component.")
        components.sort(key=lambda name: (name != "SYSTEM_COMPONENTS", name))  # answers keep no order of the caller's


def maintenance_policy(sent: Obj) -> Obj:
    window = overlaid(None, sent.get("window", {}))
    if daily := window.get("dailyMaintenanceWindow"):
        if not re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d", daily.get("startTime", "")):
            raise invalid("The daily maintenance window's start time must be in the format HH:MM.")
        daily["duration"] = "PT4H0M0S"
    for name, exclusion in window.get("maintenanceExclusions", {}).items():
        if dig(exclusion, "maintenanceExclusionOptions.endTimeBehavior") == "UNTIL_END_OF_SUPPORT":
            exclusion["endTime"] = f"{int(now()[:4]) + 1}-12-31T00:00:00Z"
        if not exclusion.get("startTime", "9") < exclusion.get("endTime", ""):
            raise invalid(f'Maintenance exclusion "{name}" needs a start time, and an end time after it.')
    return {"window": window, "resourceVersion": digest(window)[:8]} if window else {"resourceVersion": "e3b0c442"}
