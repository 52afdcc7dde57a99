"""Write the files that follow from the schema: each role's argument spec and README, and the page of variables."""

import sys
import textwrap
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "collections"))

from ansible_collections.gpuready.cluster.plugins.plugin_utils import catalog
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.fields import Named, Section
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.schema import schema

_EVERYWHERE = [
    "pools",
    "connection",
    "cluster_id",
    "platform",
    "unmanaged",
    "take_ownership",
    "disruption",
    "timeout",
    "wait",
    "output_dir",
]
_TABLE = "<!-- The rest of this page is written by scripts/generate.py. -->\n"
_ROLES = tomllib.loads((ROOT / "scripts" / "role_readmes.toml").read_text())
_README = """\
<!-- Written by scripts/generate.py, from the code and scripts/role_readmes.toml. -->
# gpuready.cluster.{name}

{description}.

{makes}

See [the guide](../../docs/{page}), and [concepts](../../docs/concepts.md) for the terms.

## Variables

{variables}

[The variables page](../../docs/variables.md) describes every key.

## Example

```yaml
- name: Run the role {name}
  hosts: gpu_clusters
  connection: local
  gather_facts: false
  vars:
{example}
  roles:
    - gpuready.cluster.{name}
```
"""


class _Indented(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _keys(field: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Each setting below a variable, and its description."""
    if isinstance(field, Named):
        yield from _keys(field.item, f"{path}<name>.")
    elif isinstance(field, Section):
        for key, child in field.fields.items():
            yield f"{path}{key}", child.doc
            yield from _keys(child, f"{path}{key}.")


def _description(role: Path) -> str:
    return str(yaml.safe_load((role / "meta" / "main.yml").read_text())["galaxy_info"]["description"])


def _recorded(role: Path) -> list[str]:
    """Return the variables that the role's components write to the record."""
    return [name for each in catalog.COMPONENTS if role.name in each.roles for name in each.records]


def _own_variables(role: Path) -> list[str]:
    """Return the variables that say what this role does: the pools first, if it is a part of site.yml."""
    pools = ["pools"] if role.name in catalog.ROLES and role.name != "gdc_sandbox" else []
    return list(dict.fromkeys([*pools, *_recorded(role), *_ROLES[role.name].get("reads", ())]))


def _readme(role: Path) -> str:
    given, own = _ROLES[role.name], _own_variables(role)
    paragraphs = []
    if own:
        rows = (f"| `gpuready_{name}` | {schema().fields[name].doc} |" for name in own)
        paragraphs.append("\n".join(["| Variable | Meaning |", "|---|---|", *rows]))
    if given.get("reads_all"):
        paragraphs.append("It also reads every variable that describes the cluster, as `site.yml` does.")
    shared = ", ".join(f"`gpuready_{name}`" for name in _EVERYWHERE if name != "pools")
    paragraphs.append(textwrap.fill(f"All roles share these, where they apply: {shared}.", 120))
    return _README.format(
        name=role.name,
        description=_description(role),
        makes=textwrap.fill(given["makes"], 120, break_on_hyphens=False),
        page=given["page"],
        variables="\n\n".join(paragraphs),
        example=textwrap.indent(given["example"], "    "),
    )


def _argument_spec(role: Path) -> str:
    """Every option is `raw`: Ansible checks these before our code runs, and would refuse what surveys send."""
    own = _description(role)
    read = {*_own_variables(role), *_EVERYWHERE} if _recorded(role) else schema().fields
    names = [name for name in schema().fields if name in read]
    options = {}
    for name in names:
        field = schema().fields[name]
        keys = [key for key, _ in _keys(field) if "." not in key.removeprefix("<name>.")]
        described = [field.doc.replace("`", ""), *[f"Keys: {', '.join(keys).replace('<name>.', '')}."] * bool(keys)]
        options[f"gpuready_{name}"] = {"type": "raw", "description": described}
    main = {
        "short_description": own,
        "description": [f"{own}.", "docs/variables.md describes every key."],
        "options": options,
    }
    document = yaml.dump({"argument_specs": {"main": main}}, Dumper=_Indented, sort_keys=False, width=110)
    return f"---\n# Written by scripts/generate.py.\n{document}"


def _variables_page(page: Path) -> str:
    lines = ["", "| Variable | Meaning |", "|---|---|"]
    lines += [f"| `gpuready_{name}` | {field.doc} |" for name, field in schema().fields.items()]
    shown: dict[tuple[str, str], str] = {}
    for name, field in schema().fields.items():
        keys = [(key.removeprefix("<name>."), doc) for key, doc in _keys(field)]
        own = [pair for pair in keys if pair not in shown]
        like = max({shown[pair] for pair in keys if pair in shown}, key=str, default="")
        if len(own) > len(keys) - 3:
            own, like = keys, ""
        if keys:
            lines += ["", f"## `gpuready_{name}`"]
            lines += ["", f"It has the keys of `gpuready_{like}`" + (", and these." if own else ".")] * bool(like)
            lines += ["", "| Key | Meaning |", "|---|---|", *(f"| `{key}` | {doc} |" for key, doc in own)] * bool(own)
        shown |= {pair: name for pair in own if pair not in shown}
    return page.read_text().partition(_TABLE)[0] + _TABLE + "\n".join(lines) + "\n"


def generated() -> dict[Path, str]:
    page = ROOT / "docs" / "variables.md"
    roles = sorted((ROOT / "roles").iterdir())
    specs = {role / "meta" / "argument_specs.yml": _argument_spec(role) for role in roles}
    readmes = {role / "README.md": _readme(role) for role in roles}
    return {**specs, **readmes, page: _variables_page(page)}


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content)
