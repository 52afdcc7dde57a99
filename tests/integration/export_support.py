"""Runs `export`, and reads its file as Ansible would."""

import yaml


class _Loader(yaml.SafeLoader):
    pass


_Loader.add_constructor("!unsafe", _Loader.construct_scalar)


def load(text):
    return yaml.load(text, _Loader)


def text_of(cluster):
    return (cluster.folder / "out/lab/inventory.yml").read_text()


def export(cluster, variables=None, **options):
    """Return the exported variables, and the run."""
    run = cluster.run(variables or {}, "export", **options)
    assert (run.failed, run.writes) == (False, []), run.output
    print(text_of(cluster))
    return load(text_of(cluster)), run


def gaps(run):
    return "\n".join(each["message"] for each in run.report["findings"] if each["id"] == "not-exported")


def same_from_files(cluster, exported, variables=None):
    """Check that what `snapshot` saves gives the same inventory, with no cluster."""
    saved = cluster.run(variables or {}, "snapshot")
    assert not saved.failed, saved.output
    from_files = {**(variables or {}), "gpuready_snapshot": "out/lab/snapshot"}
    assert export(cluster, from_files, env={"KUBECONFIG": "/nonexistent"})[0] == exported


def no_change(cluster, variables):
    """Check that `site --check` finds nothing to do, and nothing on record that these variables leave out."""
    run = cluster.run(variables | {"gpuready_prune": True}, check=True)
    assert (run.failed, run.report["changes"], run.report["effects"]) == (False, [], []), run.output
    assert [each["id"] for each in run.report["findings"] if each["id"].endswith("-kept")] == []
