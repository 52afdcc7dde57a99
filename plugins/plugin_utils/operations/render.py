"""`render`: the objects that `site.yml` would apply, as files with a kustomization."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import quote

from ..catalog import ROLES
from ..clients.files import to_yaml, write_file
from ..engine.passes import until_failure, with_record
from ..engine.preflight import preflight
from ..engine.session import Session
from ..model.findings import Failure, Finding, error, info
from ..model.kinds import CLUSTER, MACHINE_SET, NAMESPACE
from ..model.masking import MASK, Masking
from ..model.objects import Obj, combined, merged, name_of, namespace_of, ref
from ..model.snapshot import Snapshot
from ..model.steps import Apply, Patch
from ..model.text import counted, some
from . import argocd
from .base import Operation

_HEADER = "# Written by gpuready.cluster's render playbook, which replaces this file.\n"


def _file_name(obj: Obj) -> str:
    stem = "-".join(filter(None, (obj["kind"].lower(), namespace_of(obj), name_of(obj))))
    return quote(stem, safe="")[:240] + ".yaml"


def _has_masked_places(obj: Obj) -> bool:
    return bool(Masking(lambda text, key: text).walk(obj) != obj)


def _about_secrets(session: Session, objects: dict[Path, Obj], private: set[Path]) -> Iterator[Finding]:
    """Report masked or sensitive values in rendered files. The files are meant to be applied, so need real values."""
    for obj in objects.values():
        if session.spec.snapshot and MASK in to_yaml(obj):
            message = f"{ref(obj)} needs a value that the snapshot masks, so its file could not be applied."
            next_step = "Give its env values and arguments in the inventory, or render from the live cluster."
            yield error("render-value-masked", ref(obj), message, next_step)
    if private:
        names = some(sorted(path.as_posix() for path in private))
        message = f"These rendered files hold env values, arguments or credentials unmasked: {names}."
        next_step = "Read them before you commit or share them. Keep secrets in Secrets, and name those with valueFrom."
        yield info("render-unmasked", "the rendered files", message, next_step)


def _keep_namespaces(cluster: Snapshot, objects: dict[Path, Obj], resources: dict[str, Path]) -> None:
    """Add the namespaces that earlier rendered files made, with the edits that they are due."""
    for user in list(resources.values()):
        name = namespace_of(objects[user])
        file = _file_name(NAMESPACE.new(name))
        if name and file not in resources and (namespace := argocd.synced_namespace(cluster, name)):
            resources[file] = user.with_name(file)
            objects[resources[file]] = merged(namespace, objects.pop(Path("patches", file), {}))


def _for_argocd(cluster: Snapshot, objects: dict[Path, Obj], resources: dict[str, Path]) -> Iterator[Finding]:
    """Make the kustomization's objects fit for a sync, in place, and yield what a sync alone will not do."""
    _keep_namespaces(cluster, objects, resources)
    minimums = argocd.minimums(objects.values())
    for path in resources.values():
        obj = objects[path]
        if obj["kind"] == MACHINE_SET.name and name_of(obj) in minimums:
            obj, findings = argocd.left_to_autoscaler(cluster, obj, minimums[name_of(obj)])
            yield from findings
        objects[path] = argocd.annotated(obj)
    yield from argocd.approvals(cluster, (objects[path] for path in resources.values()))
    if outside := sorted(path.as_posix() for path in objects.keys() - resources.values()):
        message = f"These files are outside the kustomization, so no sync applies them: {some(outside, 4)}."
        next_step = "Run site.yml for them. Those in patches/ can also be applied with `oc patch --type merge`."
        yield info("render-not-synced", "the rendered files", message, next_step)


def render(session: Session) -> None:
    session.restart("render")
    components = with_record(session, preflight(session, [role for role in ROLES if role != "verify"], dry_run=False))
    world = session.world([each.name for each in components], preview=True)
    objects: dict[Path, Obj] = {}
    resources: dict[str, Path] = {}
    findings: list[Finding] = list(session.saved.skipped) if session.spec.snapshot else []
    for component in components:
        for step in until_failure(partial(component.steps, world)):
            if isinstance(step, Finding):
                findings.append(step)
            elif isinstance(step, Apply) and not step.routine and _file_name(step.obj) not in resources:
                objects[path := Path(component.name, _file_name(step.obj))] = step.obj
                resources |= {path.name: path} if step.kind.api == CLUSTER else {}
            elif isinstance(step, Patch) and not step.routine and merged(step.obj, step.patch) != step.obj:
                path = Path("patches", _file_name(step.obj))
                so_far = objects.get(path) or step.kind.new(name_of(step.obj), namespace_of(step.obj))
                objects[path] = combined(so_far, step.patch)
    findings += _for_argocd(world.cluster, objects, resources)
    private = {path for path, obj in objects.items() if _has_masked_places(obj)}
    findings += _about_secrets(session, objects, private)
    session.journal.note("render", findings)
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise Failure(*errors)
    namespaces_first = sorted(resources.values(), key=lambda path: (objects[path]["kind"] != NAMESPACE.name, path))
    objects[Path("kustomization.yaml")] = {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": [path.as_posix() for path in namespaces_first],
    }
    folder = session.output_dir / "manifests"
    files = {path: _HEADER + to_yaml(obj) for path, obj in objects.items()}
    session.changed = _sync(folder, files, private, session.task.check)
    session.say(f"{'would write' if session.task.check else 'wrote'} {counted(len(objects), 'file')} in {folder}")
    session.summarise = bool(findings)


def _sync(folder: Path, wanted: dict[Path, str], private: set[Path], check: bool) -> bool:
    """Write these files, delete earlier rendered ones, and return whether anything changes."""
    found = {path.relative_to(folder): path.read_text(errors="replace") for path in folder.rglob("*.yaml")}
    outdated = [path for path, content in found.items() if content.startswith(_HEADER) and path not in wanted]
    different = [path for path, content in wanted.items() if found.get(path) != content]
    if not check:
        for path in different:
            write_file(folder / path, wanted[path], path in private)
        for path in outdated:
            (folder / path).unlink()
    return bool(outdated or different)


OPERATIONS = (Operation("render", render),)
