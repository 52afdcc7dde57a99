"""`all_reduce_perf` of NVIDIA/nccl-tests, on the GPUs of one container. The bandwidth is modelled."""

import math
import shlex

from lab.gpus import Card
from lab.programs import Process, State, _shell, _smi, cos_gpu, cuda, running

DELAYS = {"all-reduce": 0.2}

_GIB = 2**30
_PEAKS = {"volta": 130, "ampere": 235, "hopper": 478, "blackwell": 840}  # bus GB/s over NVLink
_PER_LANE = 0.45  # and over PCIe
_HALF_SPEED_BYTES = 2e5  # for each GB/s of the peak: a faster link needs a larger message to fill it
_ARGUMENTS = """min=32M max=32M gpus=1 factor=1
while [ $# -gt 0 ]; do
  case $1 in -b|--minbytes) min=$2;; -e|--maxbytes) max=$2;; -g|--ngpus) gpus=$2;; -f|--stepfactor) factor=$2;; esac
  shift
done
"""
# It is given the arguments, and for each GPU in turn its line, CUDA's error and the peak of a ring that ends with it.
_REPORT = r"""
function bytes(text) { return text * 1024 ^ index("KMG", toupper(substr(text, length(text)))) }
function fail(error) { printf "%s: Test CUDA failure common.cu:1030 '%s'\n", host, error; leave(2) }
function leave(code) { printf " .. %s pid 1: Test failure common.cu:937\n", host; exit code }
BEGIN {
  found = split(lines, line, "|"); split(errors, error, "|"); split(peaks, peak, "|")
  min = bytes(min); max = bytes(max)
  printf "# nThread 1 nGpus %d minBytes %.0f maxBytes %.0f step: %s", gpus, min, max,
    (factor > 1 ? factor "(factor)" : "1048576(bytes)")
  print " warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0\n#\n# Using devices"
  if (general != "") fail(general)
  if (gpus > found && old) fail("invalid device ordinal")
  if (gpus > found) {
    printf "Invalid number of GPUs: %d requested but only %d were found.\n", gpus, found
    print "Please check the number of processes and GPUs per process."
    leave(5)
  }
  for (i = 1; i <= gpus; i++)
    printf "#  Rank %2d Group  0 Pid      1 on %10s device %2d %s\n", i - 1, host, i - 1, line[i]
  if (max > room + 0) {
    max = room + 0; if (min > max) min = max
    printf "#\n# Reducing maxBytes to %.0f due to memory limitation\n", max
  }
  for (i = 1; i <= gpus; i++) if (error[i] != "") fail(error[i])
  printf "#\n# %73s %30s\n", "out-of-place", "in-place"
  heads = "# %10s  %12s  %8s  %6s  %6s  %7s  %6s  %6s %6s  %7s  %6s  %6s %6s\n"
  printf heads, "size", "count", "type", "redop", "root",
    "time", "algbw", "busbw", "#wrong", "time", "algbw", "busbw", "#wrong"
  printf heads, "(B)", "(elements)", "", "", "", "(us)", "(GB/s)", "(GB/s)", "", "(us)", "(GB/s)", "(GB/s)", ""
  ring = 2 * (gpus - 1) / gpus
  for (size = min; size <= max; size = (factor > 1 && size ? size * factor : size + 1048576)) {
    time = (size + half * peak[gpus]) * (ring ? ring : 0.3) / peak[gpus] / 1000
    speed = size / time / 1000
    half_row = sprintf((time < 10000 ? "  %7.1f" : "  %7.0f") "  %6.2f  %6.2f       0", time, speed, speed * ring)
    printf "%12.0f  %12.0f     float     sum      -1%s%s\n", int(size / 4) * 4, int(size / 4), half_row, half_row
    total += speed * ring; rows++
  }
  printf "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : %g \n#\n\n", (rows ? total / rows : 0)
}"""


def run(process: Process) -> State | None:
    if process.image_name != "nccl-tests" or not _shell.is_script(process):
        return None
    if not process.elapsed("all-reduce"):
        return running()
    return _shell.run(process, lambda: _tools(process), cos_gpu.image_env(process))


def _tools(process: Process) -> _shell.Tools:
    devices = cuda.visible(process)
    cards = [device.card for device in devices]
    memory = min((card.gpu.memory_mib for card in cards), default=0) * 2**20
    reserved = min(math.ceil(memory / (16 * _GIB)), 4) + 1
    facts = {
        "lines": "|".join(f"[0000:{card.bus:02x}:00] {card.gpu.product}" for card in cards),
        "errors": "|".join(cuda.error_on(process, device) for device in devices),
        "peaks": "|".join(str(min(_peak(process, c) for c in cards[: last + 1])) for last in range(len(cards))),
        "room": (memory - reserved * _GIB) // 3,  # it needs three buffers
        "half": _HALF_SPEED_BYTES,
        "old": int("testsv2.16." in process.image_tag),  # it does not count the GPUs first
    }
    given = " ".join(f"-v {name}={shlex.quote(str(value))}" for name, value in facts.items())
    asked = " ".join(f'-v {name}="${name}"' for name in ("min", "max", "gpus", "factor", "general"))
    report = f'exec awk {given} {asked} -v host="$HOSTNAME" {shlex.quote(_REPORT)}'
    script = f"{_ARGUMENTS}general={shlex.quote(cuda.error_on(process, None))}\n"
    script += cos_gpu.needing_driver(process, report, f"general={shlex.quote(cuda.NO_DRIVER)}")
    return {"/opt/nccl-tests/build/all_reduce_perf": script, **cuda.injected(process)}


def _peak(process: Process, card: Card) -> float:
    peak = _PEAKS[card.gpu.family] if card.nvlinks[0] else _PER_LANE * _smi.width_of(process, card)
    return peak * math.prod(fault.speed for fault in process.faults_of(card))
