"""AWS as a `Cloud`."""

from collections.abc import Mapping

from .....clients.aws import AwsSnapshot
from .....hardware.aws import INSTANCE_TYPES
from .....hardware.gpus import Hardware
from .....model.backend import Backend
from .....model.objects import Obj, dig
from .....spec.pools import Pool
from . import account, fallback, pool_checks
from . import prices as list_prices
from . import provider_spec as providers
from . import tags as tagging


class AwsCloud:
    name = "AWS"
    key = "aws"
    provider_kind = "AWSMachineProviderConfig"
    type_key = "instanceType"
    image_word = "AMI"
    instance_types: Mapping[str, Hardware] = INSTANCE_TYPES

    disk_gb = staticmethod(providers.disk_gb)
    provider_spec = staticmethod(providers.provider_spec)
    edited_provider_spec = staticmethod(providers.edited_provider_spec)
    pool_settings = staticmethod(providers.pool_settings)
    bought_as = staticmethod(fallback.bought_as)
    quota = staticmethod(fallback.quota)
    tags = staticmethod(tagging.tags)
    with_tags = staticmethod(tagging.with_tags)
    without_defaults = staticmethod(providers.without_defaults)
    differences = staticmethod(providers.differences)
    look_up = staticmethod(account.look_up)
    market = staticmethod(list_prices.market)
    prices = staticmethod(list_prices.prices)
    default_zones = staticmethod(account.default_zones)
    pool_faults = staticmethod(pool_checks.faults)
    account_faults = staticmethod(account.faults)

    def connect(self) -> Backend:
        return Backend(AwsSnapshot())

    def managed_service(self, infrastructure: Obj) -> tuple[str, str] | None:
        tags = dig(infrastructure, "platformStatus", "aws", "resourceTags", default=())
        if {tag["key"]: tag["value"] for tag in tags}.get("red-hat-managed") != "true":
            return None
        return (
            "Red Hat manages this cluster's machines (ROSA or OSD)",
            "Add a machine pool with `rosa create machinepool` or in OpenShift Cluster Manager",
        )

    def zone(self, provider: Obj) -> str:
        return dig(provider, "placement", "availabilityZone", default="")

    def region(self, provider: Obj) -> str:
        return dig(provider, "placement", "region", default="")

    def provider_overrides(self, pool: Pool) -> Obj:
        return pool.aws.provider_spec

    def is_bare_metal(self, instance_type: str) -> bool:
        return ".metal" in instance_type
