"""Files that say that their gathering failed get no clean conclusion. The errors' texts are model-written."""

import json

import pytest

from tests.unit.gathered import write
from tests.unit.saved_cluster import Saved, diagnosed
from tests.unit.test_clean_conclusion import CLEAN, LOST, UNSURE
from tests.unit.test_gathered_files import packed
from tests.unit.test_unread_files import conclusion

LOG = "logs/team/train/main.log"
START, END = (f"==== {word} logs for container main of pod team/train ====\n" for word in ("START", "END"))
NO_LOG = 'pods "train" is forbidden: User "a" cannot get resource "pods/log"'
SKIPPING = "error: inspection completed with the errors occurred while gathering data:\n    skipping gathering"


@pytest.fixture
def folder(tmp_path):
    return Saved().save(tmp_path / "saved", form="json")


def appended(path, text):
    return write(path, f"{path.read_text()}\n{text}").parent


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("[must-gather-x] OUT 2027-01-01T08:10:00Z gather never finished: timed out waiting for the condition", UNSURE),
        ("error: unable to download output from pod must-gather-x: unexpected EOF", UNSURE),
        ("[must-gather-x] POD Disk usage exceeds the volume percentage of 30 for mounted directory. Exiting", UNSURE),
        ("[must-gather-x] POD 2027-01-01T08:10:00.1Z error: something that nobody has seen", UNSURE),
        (f"{SKIPPING} namespaces/team due to error: one or more errors occurred", UNSURE),
        (f'{SKIPPING} secrets/support due to error: secrets "support" not found', CLEAN),
        ('[must-gather-x] POD error: the server doesn\'t have a resource type "clusters"', CLEAN),
        (f"Error from server (Forbidden): {NO_LOG.replace('log', 'exec')}", CLEAN),
    ],
)
def test_a_gathering_tools_own_log(folder, line, wanted):
    assert conclusion(diagnosed(write(folder / "must-gather.logs", f"{line}\n").parent)).startswith(wanted)


@pytest.mark.parametrize(
    ("text", "wanted", "words"),
    [
        ("$ oc get pods -n other -o json\nerror: unexpected EOF\n", UNSURE, "errors in pods.json"),
        ('error: the server doesn\'t have a resource type "clusterpolicy"\n', UNSURE, "errors in pods.json"),
        ("No resources found in other namespace.\n", CLEAN, ""),
        (f"{START}step 1", "Found 1 warning", "ends inside a container's log"),
        (f"{START}Request log error: {NO_LOG}\n{END}", UNSURE, "1 log (train/main), since the files have an error"),
        (f"{START}error: no such option\n{END}", CLEAN, ""),
    ],
)
def test_what_follows_the_objects(folder, text, wanted, words):
    run = diagnosed(appended(folder / "pods.json", text))
    assert conclusion(run).startswith(wanted) and "1 GPU pod" in conclusion(run) and words in run.output, run.output


def test_a_list_that_lacks_its_later_pages(folder):
    pods = json.loads((folder / "pods.json").read_text())
    write(folder / "pods.json", json.dumps({**pods, "kind": "PodList", "metadata": {"continue": "eyJ2"}}))
    assert "first pages" in diagnosed(folder).finding("file-skipped")["evidence"]
    appended(folder / "pods.json", json.dumps({**pods, "kind": "PodList", "items": []}))
    assert conclusion(diagnosed(folder)).startswith(CLEAN)


@pytest.mark.parametrize(
    "text",
    [
        f"Error from server (Forbidden): {NO_LOG}\n",
        'Error from server: Get "https://node:10250/containerLogs/team/train/main": i/o timeout\n',
        "unable to retrieve container logs for cri-o://abcdef",
        "Unable to connect to the server: EOF\n",
        f"oc : Error from server (Forbidden): {NO_LOG}\nAt line:1 char:1\n+ oc logs train\n",
    ],
)
def test_an_error_in_place_of_a_ready_pods_log(folder, text):
    write(folder / LOG.replace(".log", ".previous.log"), text)
    assert conclusion(diagnosed(folder)).startswith(CLEAN)
    write(folder / LOG, text)
    for path in (folder, packed(folder, "gztar")):
        run = diagnosed(path)
        assert conclusion(run).startswith(UNSURE) and "1 log (train/main)" in run.output, run.output


@pytest.mark.parametrize("name", [LOG, "train.log"])
@pytest.mark.parametrize("lines", [1, 20_000])
@pytest.mark.parametrize(
    ("first", "then", "end"), [("utf-16", "utf-8", "\n"), ("utf-16", "utf-8", "\r\n"), ("utf-8", "utf-16-le", "\r\n")]
)
def test_a_log_in_two_encodings_cannot_be_decoded(folder, name, lines, first, then, end):
    write(folder / name, ("hello\r\n" * lines).encode(first) + f"{LOST}{end}".encode(then))
    run = diagnosed(folder)
    assert not conclusion(run).startswith(CLEAN) and "cannot be decoded" in run.output, run.output


def test_a_log_of_which_only_the_end_is_read_is_named(folder):
    run = diagnosed(write(folder / "train.log", "GET /health 200\n" * 5000).parent)
    assert conclusion(run).startswith(CLEAN) and "all but the end of 1 long log (train/main)" in run.output


def test_a_trailing_ctrl_z_is_ignored(folder):
    assert conclusion(diagnosed(appended(folder / "pods.json", "\x1a"))).startswith(CLEAN)
