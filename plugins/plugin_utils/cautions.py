"""Ansible warnings from the filters, whose results have no place for what could not be checked."""

from typing import Any

from ansible.utils.display import Display

from .model.charges import objects_in, pod_templates
from .model.workloads.kserve_doubts import doubts
from .model.workloads.requests import unjudged_claims


def warn_of_claims(filter_name: str, manifests: Any) -> None:
    for sentence in unjudged_claims(objects_in(manifests)):
        Display().warning(f"{filter_name}: {sentence} Pass those too.")


def warn_of_services(filter_name: str, rewritten: Any) -> None:
    for sentence in doubts(pod_templates(rewritten)):
        Display().warning(f"{filter_name}: {sentence}")
