"""Write the files that follow from the schema: each role's argument spec, and the page of variables."""

import sys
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


def _argument_spec(role: Path) -> str:
    """Every option is `raw`: Ansible checks these before our code runs, and would refuse what surveys send."""
    recorded = [name for each in catalog.COMPONENTS if role.name in each.roles for name in each.records]
    own = yaml.safe_load((role / "meta" / "main.yml").read_text())["galaxy_info"]["description"]
    names = [name for name, field in schema().fields.items() if name in recorded or name in _EVERYWHERE or not recorded]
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
    specs = {role / "meta" / "argument_specs.yml": _argument_spec(role) for role in sorted((ROOT / "roles").iterdir())}
    return {**specs, page: _variables_page(page)}


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content)
