"""A workload's file is judged without a server."""

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import task as engine
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.session import Task
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operations.render import render

from tests.gdc_support import MISINDENTED, deployment

NUMBER = 918273645
UNQUOTED = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"dsn": NUMBER}}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, ["web.yaml cannot be read"]),
        (MISINDENTED, ["requests belongs under", "limits belongs under", "seLinuxOptions belongs under"]),
        (yaml.safe_dump_all([deployment(), UNQUOTED]), ["put the value of dsn in quotes"]),
        (yaml.safe_dump_all([deployment(), deployment()]), ["is there twice"]),
    ],
    ids=["missing", "misindented", "unquoted-secret", "twice"],
)
def test_a_faulty_file_is_refused_and_no_secret_is_quoted(tmp_path, text, words):
    (tmp_path / "empty").mkdir()
    if text:
        (tmp_path / "web.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    variables = {
        "gpuready_platform": "gdc_sandbox",
        "gpuready_sandbox": {"gpu": "H100"},
        "gpuready_snapshot": "empty",
        "gpuready_workloads": {"web": {"src": "web.yaml"}},
    }
    said = []
    result = engine.run(Task("h", variables, tmp_path, tmp_path, say=said.append), "render", render)
    output = "\n".join(said)
    assert result.get("failed") and "exception" not in result and "internal-error" not in output, result
    assert all(word in output for word in words), output
    assert str(NUMBER) not in output + str(result)
    assert not list(tmp_path.glob("out/*/manifests"))
