"""`dcgmi diag -j` of DCGM 4, in the image of the operator's host engine."""

import json
from collections.abc import Sequence

from lab.api import Obj
from lab.gpus import Card, cards_of
from lab.objects import is_true, labels_of
from lab.programs import Process, State, _shell, _smi, cuda, running

DELAYS = {"dcgm": 0.2}

_VERSION, _ROOT = "4.6.0", "DCGM Diagnostic"
_LEVELS = {1: "1|short", 2: "2|medium", 3: "3|long", 4: "4|xlong"}
# test: its category, and the level from which it runs
_TESTS = {
    "software": ("Deployment", 1),
    "memory": ("Hardware", 2),
    "diagnostic": ("Hardware", 3),
    "nvbandwidth": ("Hardware", 3),
    "pulse_test": ("Hardware", 4),
    "pcie": ("Integration", 2),
    "memory_bandwidth": ("Stress", 3),
    "targeted_stress": ("Stress", 3),
    "targeted_power": ("Stress", 3),
    "memtest": ("Stress", 4),
}
_ISOLATE, _CONFIGURATION, _RESET = 2, 5, 6
_CUDA_DBE, _WIDTH, _PENDING_REMAP = 57, 46, 85
_FIELD = "Run a field diagnostic on the GPU."
# error ID: severity, category and message
_ERRORS = {
    _WIDTH: (
        _CONFIGURATION,
        13,
        "GPU {gpu} is running at PCI link width {width}X, which is below the minimum allowed link generation of "
        "{floor} (parameter 'min_pci_width') Check DCGM and system configuration.",
    ),
    52: (_ISOLATE, 10, f"Found 12 faulty memory elements on GPU {{gpu}} {_FIELD}"),
    _CUDA_DBE: (
        _ISOLATE,
        10,
        f"CUDA APIs have indicated that a double-bit ECC error has occured on GPU {{gpu}}. {_FIELD}",
    ),
    58: (
        _ISOLATE,
        10,
        f"A memory mismatch was detected on GPU {{gpu}}, but no error was reported by CUDA or NVML. {_FIELD}",
    ),
    _PENDING_REMAP: (_RESET, 10, "GPU {gpu} had memory errors and row remappings are pending"),
    125: (_RESET, 15, "GPU {gpu} requires a reset to recover from a fault. Recovery action: 1 (GPU_RESET)."),
}
_WIDTH_FLOORS = {"1eb8": 8, "1eb4": 8, "2237": 8, "26b9": 8, "3182": 1}  # by PCI device ID; any other needs 16
_FAILED, _MUST_ISOLATE = 226, 205
_ARGUMENTS = """command=$1 level= host= json=
while [ $# -gt 0 ]; do
  case $1 in -r|--run) level=$2;; --host) host=$2;; -j|--json) json=1;; esac
  shift
done
[ "$command$json" = diag1 ] || { echo "The lab's dcgmi knows only diag -j."; exit 2; }
"""


def run(process: Process) -> State | None:
    if process.image_name != "dcgm" or not _shell.is_script(process) or _is_engine(process.pod):
        return None
    if not process.elapsed("dcgm"):
        return running()
    return _shell.run(process, lambda: {"/usr/bin/dcgmi": _script(process), **cuda.injected(process)})


def _is_engine(pod: Obj) -> bool:
    return labels_of(pod).get("app") == "nvidia-dcgm"


def _script(process: Process) -> str:
    """The node's engine tests all its GPUs. With none to reach, dcgmi starts one that sees only the container's."""
    script = _ARGUMENTS
    for engine in (pod for pod in process.neighbours if _is_engine(pod) and is_true(pod, "Ready")):
        namespace = engine["metadata"]["namespace"]
        names = [f"nvidia-dcgm.{namespace}{end}" for end in ("", ".svc", ".svc.cluster.local")]
        names += ["nvidia-dcgm"] if namespace == process.namespace else []
        script += f"case ${{host%:5555}} in {'|'.join(names)}) {_by_level(process, cards_of(process.node))};; esac\n"
    script += '[ -z "$host" ] || echo "Error: unable to establish a connection to the specified host: $host"\n'
    return script + _by_level(process, list(dict.fromkeys(device.card for device in cuda.visible(process))))


def _by_level(process: Process, cards: Sequence[Card]) -> str:
    cases = ""
    for level, names in _LEVELS.items():
        code, report = _diagnose(process, cards, level)
        text = json.dumps(report, indent="\t", separators=(",", " : "), sort_keys=True)
        cases += f"{names}) {_shell.answer(code, [text])};;\n"
    return f'case $level in\n{cases}*) echo "The lab\'s dcgmi knows only the levels 1 to 4."; exit 2;;\nesac'


def _refusal(process: Process, cards: Sequence[Card]) -> str:
    if not cards or not cuda.driver_version(process):
        return "There are no GPUs to run the diagnostic on."
    for index, card in enumerate(cards):
        if any(fault.withdrawn for fault in process.faults_of(card)):
            return f"Unable to get the attributes of GPU {index}: GPU is lost"
        if card.profiles == ():
            return "Cannot run diagnostic: MIG is enabled, but no compute instances are configured."
        if card.profiles and card.profiles != (card.gpu.mig.split()[-1],):
            why = "it prevents access to the entire GPU"
            return f"GPU {index}'s MIG configuration is incompatible with the diagnostic because {why}."
    return ""


def _diagnose(process: Process, cards: Sequence[Card], level: int) -> tuple[int, Obj]:
    if refusal := _refusal(process, cards):
        return _FAILED, {_ROOT: {"runtime_error": f"Error: {refusal}", "version": _VERSION}}
    categories: dict[str, list[Obj]] = {}
    severities: set[int] = set()
    for test, (category, since) in _TESTS.items():
        if since <= level:
            results = [_result(process, card, index, test) for index, card in enumerate(cards)]
            severities |= {warning["error_severity"] for result in results for warning in result.get("warnings", [])}
            status = next(s for s in ("Fail", "Pass", "Skip") if any(result["status"] == s for result in results))
            entry = {"name": test, "results": results, "test_summary": {"status": status}}
            categories.setdefault(category, []).append(entry)
    entities = [{"device_id": c.gpu.device, "entity_id": i, "serial_num": c.serial} for i, c in enumerate(cards)]
    return _MUST_ISOLATE if _ISOLATE in severities else _FAILED if severities else 0, {
        _ROOT: {"test_categories": [{"category": name, "tests": tests} for name, tests in categories.items()]},
        "entity_groups": [{"entities": entities, "entity_group": "GPU", "entity_group_id": 1}],
        "metadata": {"Driver Version Detected": cuda.driver_version(process), "version": _VERSION},
    }


def _result(process: Process, card: Card, index: int, test: str) -> Obj:
    result = {"entity_group": "GPU", "entity_group_id": 1, "entity_id": index}
    width, floor = _smi.width_of(process, card), _WIDTH_FLOORS.get(card.gpu.device, 16)
    found = {fault.dcgm for fault in process.faults_of(card) if fault.dcgm}
    found |= {("pcie", _WIDTH)} if width < floor else set()
    found |= {("memory", _CUDA_DBE)} if process.fault("broken-gpu") else set()
    if test != "software" and ("software", _PENDING_REMAP) in found:
        return result | {"status": "Skip"}
    warnings = [
        {"error_category": category, "error_id": error, "error_severity": severity}
        | {"warning": message.format(gpu=index, width=width, floor=floor)}
        for error, (severity, category, message) in _ERRORS.items()
        if (test, error) in found
    ]
    return result | ({"status": "Fail", "warnings": warnings} if warnings else {"status": "Pass"})
