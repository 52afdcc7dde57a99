"""machine-api's AWS provider: what it asks of EC2 for a Machine, and how it words what goes wrong."""

import base64
import uuid
from collections.abc import Callable

from lab.api import Obj
from lab.cache import Cache
from lab.objects import condition, dig, labels_of, name_of, new, stamped
from lab.standins.ec2 import Ec2, Ec2Error, Instance
from lab.standins.machine_api import GROUP, MANAGER, NAMESPACE, credentials_problem
from lab.standins.machine_api_events import Recorder
from lab.standins.openshift import CONFIG

# fault: the Secret that it deletes, and that Secret's keys
_SECRETS = {
    "credentials-secret-missing": ("aws-cloud-credentials", ("aws_access_key_id", "aws_secret_access_key")),
    "user-data-missing": ("worker-user-data", ("userData",)),
}
_OWNER = "kubernetes.io/cluster/"
_CREATED = condition("MachineCreation", True, "MachineCreationSucceeded", "Machine successfully created")


class ProviderError(Exception):
    """The Machine controller tries again."""


class InvalidConfigurationError(ProviderError):
    """The Machine controller fails the Machine."""


def _as_the_sdk_says(error: Ec2Error) -> str:
    return f"{error.code}: {error}\n\tstatus code: {error.status}, request id: {uuid.uuid4()}"


def _provider(machine: Obj) -> Obj:
    return dig(machine, "spec", "providerSpec", "value", default={})


def _names(reference: Obj) -> list[str]:
    return [value for entry in reference.get("filters") or [] for value in entry.get("values", [])]


class AwsProvider:
    def __init__(self, kube: Cache, ec2: Ec2, fault: Callable[[str], bool]) -> None:
        self._kube = kube
        self._ec2 = ec2
        self._fault = fault
        self._secret_deleted: dict[str, bool] = {}
        self.events = Recorder(kube, "awscontroller")

    def sync_secrets(self) -> None:
        """Make the installer's Secrets, and delete or restore one when its fault is turned on or off."""
        for fault, (name, keys) in _SECRETS.items():
            missing = self._fault(fault)
            if self._secret_deleted.get(name) == missing:
                continue
            data = dict.fromkeys(keys, base64.b64encode(b"simulated").decode())
            secret = self._kube.ensure(new("v1", "Secret", name, NAMESPACE, data=data))
            if missing:
                self._kube.delete(secret)
            self._secret_deleted[name] = missing

    def find(self, machine: Obj) -> Instance | None:
        """The Machine's instance, unless it has none or that is terminated."""
        if problem := self._scope_problem(machine) or self._connection_problem():
            raise ProviderError(problem)
        return self._ec2.instances.get(machine["metadata"]["uid"])

    def create(self, machine: Obj) -> None:
        name = dig(_provider(machine), "userDataSecret", "name")
        secret = self._kube.get("v1", "Secret", name or "", NAMESPACE)
        if name and "userData" not in dig(secret, "data", default={}):
            problem = f"secret {NAMESPACE}/{name} missing userData key" if secret else f'Secret "{name}" not found'
            raise ProviderError(self._failed(machine, "Create", f"failed to get user data: {problem}"))
        try:
            instance = self._launch(machine)
        except ProviderError as error:
            self._set_status(machine, condition("MachineCreation", False, "MachineCreationFailed", str(error)))
            self._failed(machine, "Create", f"failed to launch instance: {error}")
            raise
        self.events.normal(machine, "Create", f"Created Machine {name_of(machine)}")
        self._set_status(machine, _CREATED, instanceId=instance.id, instanceState=instance.state)

    def update(self, machine: Obj, instance: Instance) -> None:
        spot = {f"{GROUP}/interruptible-instance": ""} if instance.spot else {}
        labels = {"instance-type": instance.hardware.instance_type, "region": self._ec2.region, "zone": instance.zone}
        meta = {
            "labels": {f"{GROUP}/{key}": value for key, value in labels.items()} | spot,
            "annotations": {f"{GROUP}/instance-state": instance.state},
        }
        spec = {"providerID": instance.provider_id, **({"metadata": {"labels": spot}} if spot else {})}
        addresses = [{"address": instance.address, "type": "InternalIP"}]
        addresses += [{"address": instance.host, "type": kind} for kind in ("InternalDNS", "Hostname")]
        self._kube.patch(machine, {"metadata": meta, "spec": spec}, manager=MANAGER)
        status = {
            "addresses": addresses,
            "providerStatus": {"instanceId": instance.id, "instanceState": instance.state},
        }
        updated = self._kube.set_status(machine, status, MANAGER)
        if instance.state == "pending":
            raise ProviderError(self._failed(machine, "Update", "requeue in: 20s"))
        if updated["metadata"]["resourceVersion"] != machine["metadata"]["resourceVersion"]:
            self.events.normal(machine, "Update", f"Updated Machine {name_of(machine)}")

    def delete(self, machine: Obj) -> None:
        if problem := self._scope_problem(machine):
            self.events.warning(machine, "FailedDelete", problem)
            raise InvalidConfigurationError(problem)
        if problem := self._connection_problem():
            raise ProviderError(self._failed(machine, "Delete", problem))
        instance = self._ec2.instances.get(machine["metadata"]["uid"])
        try:
            if instance:
                self._ec2.terminate(instance)
        except Ec2Error as error:
            problem = f"failed to delete instaces: error terminating instances: {_as_the_sdk_says(error)}"  # sic
            raise ProviderError(self._failed(machine, "Delete", problem)) from None
        self.events.normal(machine, "Delete", f"Deleted machine {name_of(machine)}")
        if instance:
            annotations = {f"{GROUP}/instance-state": instance.state}
            self._kube.patch(machine, {"metadata": {"annotations": annotations}}, manager=MANAGER)

    def _failed(self, machine: Obj, action: str, problem: str) -> str:
        """Record the Warning for a failed action, and return its message."""
        message = f"{name_of(machine)}: reconciler failed to {action} machine: {problem}"
        self.events.warning(machine, f"Failed{action}", message)
        return message

    def _set_status(self, machine: Obj, creation: Obj, **more: str) -> None:
        conditions = stamped(dig(machine, "status", "providerStatus", "conditions"), [creation])
        self._kube.set_status(machine, {"providerStatus": {"conditions": conditions, **more}}, MANAGER)

    def _scope_problem(self, machine: Obj) -> str:
        problem = credentials_problem(self._kube, _provider(machine))
        if not problem:
            return ""
        return f"{name_of(machine)}: failed to create scope for machine: failed to create aws client: {problem}"

    def _connection_problem(self) -> str:
        if self._fault("machine-api-aws-unreachable"):
            url = f"https://ec2.{self._ec2.region}.amazonaws.com/"
            return f'RequestError: send request failed\ncaused by: Post "{url}": dial tcp 192.0.2.10:443: i/o timeout'
        if self._fault("machine-api-aws-auth"):
            refusal = Ec2Error(401, "AuthFailure", "AWS was not able to validate the provided access credentials")
            return _as_the_sdk_says(refusal)
        return ""

    def _launch(self, machine: Obj) -> Instance:
        if problem := self._lookup_problem(_provider(machine)):
            raise InvalidConfigurationError(problem)
        try:
            return self._ec2.launch(machine, self._tags(machine))
        except Ec2Error as error:
            if error.status < 500:
                raise InvalidConfigurationError(f"error launching instance: {error}") from None
            raise ProviderError(f"error creating EC2 instance: {_as_the_sdk_says(error)}") from None

    def _tags(self, machine: Obj) -> dict[str, str]:
        """The Machine's tags win over the cluster's, but cannot set the name or say which cluster owns it."""
        infrastructure = self._kube.get(CONFIG, "Infrastructure", "cluster")
        inherited = dig(infrastructure, "status", "platformStatus", "aws", "resourceTags", default=[])
        own = {tag["name"]: tag.get("value", "") for tag in reversed(_provider(machine).get("tags") or [])}
        tags = {tag["key"]: tag["value"] for tag in inherited} | own
        kept = {key: value for key, value in tags.items() if not key.startswith(_OWNER)}
        return kept | {
            f"{_OWNER}{labels_of(machine)[f'{GROUP}/cluster-api-cluster']}": "owned",
            "Name": name_of(machine),
        }

    def _lookup_problem(self, provider: Obj) -> str:
        """What the provider finds wrong before it launches. The lab's subnets have their zone in their name."""
        zone, image = dig(provider, "placement", "availabilityZone", default=""), dig(provider, "ami", "id")
        subnet, disks = provider.get("subnet") or {}, provider.get("blockDevices") or []
        if not image:
            return "error getting AMI: no image for given filters not found"
        if not any(self._finds_group(provider, group) for group in provider.get("securityGroups") or []):
            return "error getting security groups IDs: no security group found"
        if not subnet.get("id") and not any(name.endswith(f"-subnet-private-{zone}") for name in _names(subnet)):
            return "error getting subnet IDs: no subnet IDs were found"
        if disks and self._ec2.lacks(provider, "ami", image):
            return f"error getting blockDeviceMappings: error describing AMI: {_as_the_sdk_says(Ec2.no_image(image))}"
        if sum(not disk.get("deviceName") for disk in disks) > 1:
            return "error getting blockDeviceMappings: non root device must have name"
        return ""

    def _finds_group(self, provider: Obj, group: Obj) -> bool:
        """An id is taken on trust, and a filter that matches nothing is skipped."""
        return "id" in group or any(not self._ec2.lacks(provider, "security-group", name) for name in _names(group))
