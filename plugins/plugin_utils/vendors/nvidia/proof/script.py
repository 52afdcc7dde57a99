"""The script of a `basic` proof, and the sections of its log. The script only runs programs: Python judges them."""

import re
from dataclasses import dataclass

SECONDS = 120  # for each program. A broken GPU can hang one
TIMED_OUT = (124, 143)  # the exit status of coreutils' and of busybox's `timeout`
# POSIX sh, for busybox. NVIDIA's sample image has vectorAdd in /cuda-samples, and GKE has nvidia-smi in the other.
SCRIPT = f"""\
set -f
PATH=$PATH:/cuda-samples:/usr/local/nvidia/bin
section() {{
  echo "gpuready begin $1"
  shift
  timeout {SECONDS} "$@" 2>&1
  printf '\\ngpuready end %s\\n' "$?"
}}
if ! add=$(command -v vectorAdd || command -v sample || command -v /tmp/vectorAdd); then
  echo "error: the image has no vectorAdd"
  exit 127
fi
if command -v nvidia-smi >/dev/null; then
  listed=$(section devices nvidia-smi -L)
  printf '%s\\n' "$listed"
  section health nvidia-smi -q -x
  case $listed in *"UUID: MIG-"*) kind=MIG ;; *) kind=GPU ;; esac
  for word in $listed; do
    case $word in "$kind"-*")") section "cuda ${{word%?}}" env "CUDA_VISIBLE_DEVICES=${{word%?}}" "$add" ;; esac
  done
  section health nvidia-smi -q -x
  section nvlink nvidia-smi nvlink -s
else
  index=0
  while [ "$index" -lt "$1" ]; do
    section "cuda $index" env "CUDA_VISIBLE_DEVICES=$index" "$add"
    index=$((index + 1))
  done
fi
echo "gpuready finished"
"""
_SECTION = re.compile(r"^gpuready begin (\w+) ?(\S*)\n(.*?)\ngpuready end (\d+)$", re.M | re.S)


def command(units: int) -> tuple[str, ...]:
    return ("sh", "-c", SCRIPT, "proof", str(units))


@dataclass(frozen=True)
class Section:
    """What one program printed."""

    name: str
    device: str  # for `cuda`: a UUID, or an index where the container has no nvidia-smi
    text: str
    status: int


def sections(log: str) -> list[Section]:
    return [Section(name, device, text, int(status)) for name, device, text, status in _SECTION.findall(log)]


def is_whole(log: str) -> bool:
    """Return whether the log has its first line, its last line, and an end to each section."""
    begun = len(re.findall(r"^gpuready begin ", log, re.M))
    first = re.search(r"^gpuready (.*)", log, re.M)
    starts = first is not None and first[1] in ("begin devices", "begin cuda 0")
    return starts and begun == len(sections(log)) and "\ngpuready finished" in log
