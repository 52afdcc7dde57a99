"""machine-api's webhooks for AWS MachineSets and Machines, and the one with which ROSA keeps customers out."""

import re
from typing import TYPE_CHECKING

from lab.api import Obj
from lab.objects import dig
from lab.standin import StandIn
from lab.standins.machine_api_schema import DecodeError, decoded, encoded, schema
from lab.webhook import Denied, Hook, Webhook

if TYPE_CHECKING:
    from lab.core import Lab

_GROUP = "machine.openshift.io"
_MANAGED = (
    "Prevented from accessing Red Hat managed resources. This is in an effort to prevent harmful actions that may "
    "cause unintended consequences or affect the stability of the cluster."
)


def _provider(obj: Obj) -> Obj:
    spec = dig(obj, "spec", "template", "spec") if obj["kind"] == "MachineSet" else obj.get("spec")
    return dig(spec, "providerSpec", "value", default={})


def _market_refusal(provider: Obj) -> str:
    market, reservation = provider.get("marketType"), provider.get("capacityReservationId")
    spot = "spotMarketOptions" in provider
    rules = [
        (
            market == "CapacityBlock" and spot,
            "invalid marketType: marketType set to CapacityBlock and spotMarketOptions cannot be used together",
        ),
        (
            market == "OnDemand" and spot,
            "invalid marketType: setting marketType to OnDemand and spotMarketOptions cannot be used together",
        ),
        (
            market == "CapacityBlock" and not reservation,
            "capacityReservationID is required when CapacityBlock is provided",
        ),
        (
            market == "Spot" and reservation,
            "invalid marketType: marketType set to Spot and capacityReservationID may not be used together",
        ),
        (
            market not in (None, "OnDemand", "Spot", "CapacityBlock"),
            f"invalid marketType: {market} valid values are: OnDemand, Spot, CapacityBlock and omitted",
        ),
    ]
    return next((message for broken, message in rules if broken), "")


def _refusals(provider: Obj) -> list[str]:
    reservation, partition = provider.get("capacityReservationId"), provider.get("placementGroupPartition")
    market, interface = provider.get("marketType"), provider.get("networkInterfaceType")
    tenancy = dig(provider, "placement", "tenancy")
    authentication = dig(provider, "metadataServiceOptions", "authentication")
    disks = [device.get("ebs", {}) for device in provider.get("blockDevices", [])]
    fast = [disk for disk in disks if "throughputMib" in disk]
    rules = [
        (not dig(provider, "ami", "id"), "ami: Required value: expected providerSpec.ami.id to be populated"),
        (
            not provider.get("instanceType"),
            "instanceType: Required value: expected providerSpec.instanceType to be populated",
        ),
        (
            reservation and not re.fullmatch("cr-[0-9a-f]{17}", reservation),
            f'capacityReservationId: Invalid value: "{reservation}": invalid value for capacityReservationId: '
            f"\"{reservation}\", it must start with 'cr-' and be exactly 20 characters long with 17 hexadecimal "
            "characters",
        ),
        (_market_refusal(provider), f'marketType: Invalid value: "{market}": {_market_refusal(provider)}'),
        (
            reservation and not market and "spotMarketOptions" in provider,
            f'capacityReservationId: Invalid value: "{reservation}": spotMarketOptions and capacityReservationID may '
            "not be used together",
        ),
        (
            tenancy not in (None, "default", "dedicated", "host"),
            f'tenancy: Invalid value: "{tenancy}": Invalid providerSpec.tenancy, the only allowed options are: '
            "default, dedicated, host",
        ),
        (
            partition not in (None, *range(1, 8)),
            f"placementGroupPartition: Invalid value: {partition}: providerSpec.placementGroupPartition must be "
            "between 1 and 7",
        ),
        (
            partition is not None and not provider.get("placementGroupName"),
            f"placementGroupPartition: Invalid value: {partition}: providerSpec.placementGroupPartition is set but "
            "providerSpec.placementGroupName is empty",
        ),
        (
            interface not in (None, "ENA", "EFA"),
            f'networkInterfaceType: Invalid value: "{interface}": Valid values are: ENA, EFA and omitted',
        ),
        (
            authentication not in (None, "Optional", "Required"),
            f'metadataServiceOptions.authentication: Invalid value: "{authentication}": Allowed values are either '
            "'Optional' or 'Required'",
        ),
        (
            any(disk.get("volumeType") != "gp3" or disk["throughputMib"] not in range(125, 2001) for disk in fast),
            "blockDevices.ebs.throughputMib: Invalid value: must be between 125 and 2000, on a gp3 volume",
        ),
    ]
    return [f"providerSpec.{message}" for broken, message in rules if broken]


def _validate(request: Obj, provider: Obj) -> None:
    spec = request["object"].get("spec", {})
    problems = _refusals(provider)
    if request.get("oldObject") and request["oldObject"]["spec"].get("selector") != spec.get("selector"):
        problems.append("spec.selector: Forbidden: selector is immutable")
    labels = dig(spec, "template", "metadata", "labels", default={})
    if not dig(spec, "selector", "matchLabels", default={}).items() <= labels.items():
        problems.append(
            f"spec.template.metadata.labels: Invalid value: {labels}: `selector` does not match template `labels`"
        )
    if problems:
        raise Denied(problems[0] if len(problems) == 1 else f"[{', '.join(problems)}]")


def _refuse_customers(request: Obj) -> None:
    if request["userInfo"]["username"] != "lab":
        raise Denied(_MANAGED)


class MachineAdmission(StandIn):
    NAME = "machine-api-webhook"

    def __init__(self, lab: "Lab", openshift: str, region: str, managed: bool = False) -> None:
        super().__init__(lab)
        self._region = region
        self._schema = schema(openshift)
        hooks = [
            Hook(f"default.machine.{_GROUP}", _GROUP, "machines", self._default, True, ("CREATE",)),
            Hook(f"default.machineset.{_GROUP}", _GROUP, "machinesets", self._default, True, ("CREATE",)),
            Hook(f"validation.machineset.{_GROUP}", _GROUP, "machinesets", self._validate),
        ]
        for group in (_GROUP, "autoscaling.openshift.io") if managed else ():
            hooks.append(
                Hook(
                    f"regular-user-validation.{group.split('.')[0]}.managed.openshift.io", group, "*", _refuse_customers
                )
            )
        self._webhook = Webhook(self.kube, "machine-api", hooks)

    def reconcile(self) -> None:
        self._webhook.sync(registered=True, listening=True)

    def close(self) -> None:
        self._webhook.close()

    def _decoded(self, request: Obj) -> Obj:
        try:
            return decoded(_provider(request["object"]), self._schema)
        except DecodeError as error:
            raise Denied(f"providerSpec.value: Invalid value: v1beta1.AWSMachineProviderConfig{{}}: {error}") from None

    def _validate(self, request: Obj) -> None:
        _validate(request, self._decoded(request))

    def _default(self, request: Obj) -> None:
        """The real defaulter writes the value out again from its Go type: unknown keys go, and empty ones appear."""
        defaults: Obj = {
            "instanceType": "m5.large",
            "userDataSecret": {"name": "worker-user-data"},
            "credentialsSecret": {"name": "aws-cloud-credentials"},
        }
        value = defaults | self._decoded(request)
        value["placement"] = {"region": self._region, **value.get("placement", {})}
        provider = _provider(request["object"])
        provider.clear()
        provider |= encoded(value, self._schema)
