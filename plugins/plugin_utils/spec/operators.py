"""Settings for operators and the NVIDIA driver."""

from dataclasses import dataclass, field
from typing import Any

from ..model.objects import Obj
from . import values
from .fields import Field, Leaf, Section, Through

UNPINNED = "default"


def _operator_version(value: Any) -> str:
    expected = "a full version such as 26.3.3, or default"
    convert = values.matching(r"default|v?\d+\.\d+\.\d+[\w.+-]*", expected, values.version)
    return convert(value).removeprefix("v")


def operator(doc: str, **more: Field) -> Section:
    fields: dict[str, Field] = {
        "channel": Leaf(values.version, "The OLM channel. Default: the catalog's, or one that holds `version`."),
        "version": Leaf(_operator_version, "The version to install and stay on. `default` unpins."),
        "source": Leaf(values.dns_name, "The CatalogSource; name your own for a mirrored catalog."),
        "source_namespace": Leaf(values.dns_label, "The CatalogSource's namespace. Default: openshift-marketplace."),
        "namespace": Leaf(values.dns_label, "The namespace for a new install."),
        "approval": Leaf(
            values.one_of("Manual", "Automatic"),
            "InstallPlan approval: Manual (default), or Automatic to let OLM upgrade the operator.",
        ),
        "chart": Leaf(values.text, "With Helm: the chart, as an `oci://` or archive URL or a path."),
        "repository": Leaf(values.text, "With Helm: a chart repository to use in place of upstream's."),
        "values": Through(doc="With Helm: chart values, merged over those that this collection sets."),
    }
    return Section({**fields, **more}, doc)


@dataclass(frozen=True)
class Operator:
    channel: str = ""
    version: str = ""
    source: str = ""
    source_namespace: str = ""
    namespace: str = ""
    approval: str = ""
    chart: str = ""
    repository: str = ""
    values: Obj = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Obj) -> "Operator":
        given = {key: value for key, value in settings.items() if key in cls.__dataclass_fields__}
        return cls(**{key: value for key, value in given.items() if (key, value) != ("version", UNPINNED)})


def driver(doc: str) -> Section:
    expected = "a version such as 580.105.08, sha256: and 64 hex digits, or default"
    version = values.matching(r"default|sha256:[0-9a-f]{64}|\d[\w.-]{0,100}", expected, values.version)
    fields = {
        "version": Leaf(version, "A driver version or `sha256:` digest. `default` unpins."),
        "repository": Leaf(values.image, "The driver image's repository. Default: nvcr.io/nvidia."),
        "image": Leaf(values.image, "The driver image's name. Default: driver."),
    }
    return Section(fields, doc, shorthand="version", clearable=True)


@dataclass(frozen=True)
class Driver:
    """A pinned driver. An OLM install has no defaults for these fields, so all three are always written together."""

    version: str
    repository: str = "nvcr.io/nvidia"
    image: str = "driver"

    @classmethod
    def of(cls, settings: Obj | None, inherited: Obj | None = None) -> "Driver | None":
        if not settings or settings.get("version", UNPINNED) == UNPINNED:
            return None
        return cls(**{**(inherited or {}), **settings})
