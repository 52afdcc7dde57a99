"""The roles' argument specs show every key, and Ansible's validator leaves all checking to the collection."""

import json

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.gpuready.cluster.plugins.plugin_utils import catalog
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.fields import flat
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.schema import schema

from tests.harness import ROOT

SPECS = {
    path.parents[1].name: yaml.load(path.read_text(), yaml.CSafeLoader)["argument_specs"]["main"]["options"]
    for path in sorted(ROOT.glob("roles/*/meta/argument_specs.yml"))
}
# What surveys and `-e` send, and mistakes that the collection has messages of its own for.
ODD_VALUES = [
    *("", " ", None, "3", 3, 25.1, "yes", False, "none", "DRAIN", "a, b", "a\nb", "{}", "{", [], {}, ["a", {"b": 1}]),
    '{"api_key": "hunter22"}',
    {"api_kye": "hunter22", "validate_certs": "perhaps", "management": "hunter22"},
    {"infer": {"replcas": "two", "state": "gone"}, "train": None, "<name>": "text"},
]


def variables_in(inventory):
    """Yield the `gpuready_*` variables of each group and host."""
    if isinstance(inventory, dict):
        if found := {name: value for name, value in inventory.items() if name.startswith("gpuready_")}:
            yield found
        else:
            for child in inventory.values():
                yield from variables_in(child)


EXAMPLES = [
    variables
    for path in sorted(ROOT.glob("inventories/*/hosts.yml"))
    for variables in variables_in(yaml.safe_load(path.read_text()))
]


def errors(options, variables):
    """Validate as a play does, which passes only the variables that the spec lists."""
    listed = {name: value for name, value in variables.items() if name in options}
    return ArgumentSpecValidator(options).validate(listed).error_messages


def option_at(path):
    variable, *keys = path.split(".")
    option = SPECS["preflight"][f"gpuready_{variable}"]
    for key in keys:
        option = option["options"][key]
    return option


@pytest.mark.parametrize("role", SPECS)
def test_ansible_accepts_the_example_inventories_as_yaml_and_as_json_text(role):
    assert EXAMPLES
    for variables in EXAMPLES:
        assert errors(SPECS[role], variables) == []
        assert errors(SPECS[role], {name: json.dumps(value) for name, value in variables.items()}) == []


@pytest.mark.parametrize("role", SPECS)
def test_ansible_leaves_odd_values_to_the_collection(role):
    for value in ODD_VALUES:
        assert errors(SPECS[role], dict.fromkeys(SPECS[role], value)) == [], value


def test_every_key_is_shown_with_a_description():
    paths = [".".join(path) for path, _ in flat(schema())]
    assert [path for path in paths if not option_at(path)["description"]] == []


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("pools.<name>.autoscale.max", {"type": "int"}),
        ("pools.<name>.spot", {"type": "bool"}),
        ("pools.<name>.zones", {"type": "list", "elements": "str"}),
        ("pools.<name>.labels", {"type": "dict"}),
        ("teams.<name>.state", {"type": "str", "choices": ["present", "absent"]}),
        ("gdc.management.api_key", {"type": "str"}),
    ],
)
def test_a_key_shows_its_type_and_choices(path, shown):
    assert {key: value for key, value in option_at(path).items() if key != "description"} == shown


def test_a_variable_names_its_choices_in_its_description():
    assert "Choices: refuse, wait, drain." in option_at("disruption")["description"]


def test_a_role_lists_the_variables_that_its_components_record():
    recorded = {(role, name) for each in catalog.COMPONENTS for role in each.roles for name in each.records}
    assert {(role, name) for role, name in recorded if f"gpuready_{name}" not in SPECS[role]} == set()
