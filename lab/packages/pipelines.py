"""Red Hat OpenShift Pipelines: an operator that has nothing to do with GPUs. No stand-in plays it."""

from lab.packages import Bundle, Package

NAME = "openshift-pipelines-operator-rh"


def package(openshift: str) -> Package:
    image = "registry.redhat.io/openshift-pipelines/pipelines-rhel9-operator"
    bundles = [Bundle(f"{NAME}.v{version}", version, f"{image}:v{version}") for version in ("1.19.3", "1.20.0")]
    return Package(
        NAME,
        "redhat-operators",
        "openshift-pipelines-operator",
        {"latest": bundles},
        "latest",
        ["AllNamespaces"],
        "Red Hat OpenShift Pipelines",
    )
