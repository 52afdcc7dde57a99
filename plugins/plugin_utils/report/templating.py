"""Loads the pages' Jinja2 templates, which escape every value and refuse an undefined name."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ..model.text import counted

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ENVIRONMENT.filters["counted"] = counted


def compiled(name: str) -> Template:
    """Return a template of `templates/`. Call this at import: each task is a fork, and would compile it again."""
    for shared in ("base.html.j2", "style.css"):  # Jinja2 would load these only as a page is rendered
        _ENVIRONMENT.get_template(shared)
    return _ENVIRONMENT.get_template(name)
