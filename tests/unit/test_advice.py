"""A setting that a finding tells the user to change exists, at that path."""

import ast
import functools
import re

import pytest
import yaml

from tests.harness import ROOT

CRDS = ROOT.parent / "shared/upstream/crds"
upstream = pytest.mark.skipif(not CRDS.exists(), reason="needs ../shared")
PATH = re.compile(r"(?<![\w./{}-])[a-z]\w*(?:\.[a-zA-Z]\w*)+(?![\w/-]|\.\w)")
# What starts like a path into the ClusterPolicy or a saved CRD, and belongs to something else.
ELSEWHERE = {
    "driver.nvidiaDriverCRD.enabled": "the GPU Operator's chart",
    "operator.resources": "the GPU Operator's chart",
    "operator.upgradeCRD": "the GPU Operator's chart",
    "operator.version": "the GPU Operator's chart",
    "devicePlugin.deviceSplitCount": "HAMi's chart",
    "mig.config": "the node label",
    "spec.authoritativeAPI": "the Machine API, behind a feature gate that the saved CRDs lack",
    "spec.domain.memory.reservedOverhead": "KubeVirt's VirtualMachineInstance",
    "spec.limits": "Karpenter's NodePool",
    "spec.limits.nodes": "Karpenter's NodePool",
    "spec.repo": "k3s's HelmChart",
}


@functools.cache
def sentences():
    """Return the prose of the health rules and tables, without docstrings and the rows' patterns and samples."""
    found = []
    for file in sorted((ROOT / "plugins/plugin_utils/health").rglob("*.py")):
        unsaid = set()
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Expr):
                unsaid.add(node.value)
            elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Cause", "Row"):
                for argument in (*node.args[:2], *node.args[4:], *node.keywords):
                    unsaid.update(ast.walk(argument))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in unsaid:
                found.append(node.value)
    return [text for text in found if text.count(" ") > 1 and "\\" not in text]


def named(*starts):
    return {path for text in sentences() for path in PATH.findall(text) if path.split(".")[0] in starts}


def paths_in(schema):
    for name, field in schema.get("items", schema).get("properties", {}).items():
        yield name
        yield from (f"{name}.{rest}" for rest in paths_in(field))


def paths_of(files):
    crds = [crd for file in files for crd in yaml.load_all(file.read_text(), yaml.CSafeLoader) if crd]
    versions = [version for crd in crds for version in crd["spec"]["versions"]]
    return {path for version in versions for path in paths_in(version["schema"]["openAPIV3Schema"])}


@upstream
def test_a_path_into_the_cluster_policy_is_in_its_crd():
    known = {path[5:] for path in paths_of(CRDS.glob("nvidia/*/*_clusterpolicies.yaml")) if path.startswith("spec.")}
    advised = named(*(path for path in known if "." not in path))
    assert "driver.kernelModuleType" in advised
    assert advised - known - set(ELSEWHERE) == set()


@upstream
def test_a_path_from_spec_is_in_a_crd():
    advised = named("spec")
    assert "spec.config.resources" in advised
    assert advised - paths_of(CRDS.rglob("*.yaml")) - set(ELSEWHERE) == set()


def test_a_variable_of_this_collection_is_documented():
    documented = set(re.findall(r"[\w.]*\w", (ROOT / "docs/variables.md").read_text()))
    variables = {name for text in sentences() for name in re.findall(r"\bgpuready_\w+", text)}
    advised = variables | named("aws", "azure", "gcp", "intel")
    assert {"gpuready_disruption", "aws.provider_spec"} <= advised
    assert advised - documented == set()


@pytest.mark.parametrize("variable", ["WITH_SHUTDOWN_HOST_GPU_CLIENTS", "NVIDIA_DEV_ROOT"])
def test_a_variable_that_the_operators_entrypoints_overwrite_is_not_advised_without_saying_so(variable):
    assert [text for text in sentences() if variable in text and "overwrite" not in text] == []
