"""Preflight must plan the roles that Ansible will run."""

import itertools

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.block import Block
from ansible.playbook.play import Play
from ansible.playbook.task import Task
from ansible_collections.gpuready.cluster.plugins.plugin_utils.catalog import ROLES
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.roles import tagged

from tests.harness import ROOT, roles_of

GIVEN = [["all"], ["tagged"], ["untagged"], ["nfd"], ["nfd", "verify"], ["gpu"], ["other"]]


def ansible_runs(tags, run, skip):
    task = Task(block=Block(play=Play()))
    task.set_loader(DataLoader())
    task.tags = tags
    return task.evaluate_tags(run, skip, {})


@pytest.mark.parametrize("inherited", [[], ["gpu"]])
def test_the_roles_are_those_that_ansible_selects(inherited):
    for run, skip in itertools.product(GIVEN, [[], *GIVEN]):
        expected = tuple(role for role in ROLES if ansible_runs([role, *inherited], run, skip))
        assert tagged(inherited, run, skip) == expected, (run, skip)


def test_every_task_of_a_role_has_the_roles_tag():
    for path in ROOT.glob("roles/*/tasks/*.yml"):
        assert [task["tags"] for task in yaml.safe_load(path.read_text())] == [[path.parts[-3]]], path


def test_site_runs_the_roles_in_the_catalogs_order():
    assert tuple(role for role, _ in roles_of("site") if role in ROLES) == ROLES
