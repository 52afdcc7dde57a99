"""How a pod that Karpenter refuses compares with the machine types that it may use."""

import re
from contextlib import suppress

from ...hardware.clouds import KNOWN_MEMORY_GIB, KNOWN_TYPES
from ...model.labels import GPU
from ...model.pods import quantity

_USABLE = 0.925  # of a machine's memory, by Karpenter's default for the hypervisor's share
_TYPES = re.compile(r"node\.kubernetes\.io/instance-type In \[([\w. -]{1,400})\]")
_REQUEST = re.compile(r'"(cpu|memory|nvidia\.com/gpu)":"(\w{1,30})"')


def _room(name: str) -> dict[str, float]:
    """Return the most that Karpenter could count on in a machine type, as far as that is known."""
    if not (machine := KNOWN_TYPES.get(name)):
        return {}
    return {GPU: machine.count, "cpu": machine.vcpus, "memory": KNOWN_MEMORY_GIB.get(name, 0) * 2**30 * _USABLE}


def _in_words(resource: str, amount: float) -> str:
    return f"{amount / 2**30:.0f} GiB" if resource == "memory" else f"{amount:g}"


def excess(said: str) -> str:
    """Return the request in Karpenter's latest refusal that none of the machine types in it can meet."""
    refusals = [each for each in re.split(r"[;\n]", said) if "no instance type" in each]
    if not refusals or not (types := _TYPES.search(refusals[-1])):
        return ""
    rooms = {name: _room(name) for name in types[1].split()}
    for resource, text in dict(reversed(_REQUEST.findall(refusals[-1]))).items():  # the least, if it gives a range
        if not rooms or not all(room.get(resource) for room in rooms.values()):
            continue
        most, name = max((room[resource], name) for name, room in rooms.items())
        with suppress(ValueError, ArithmeticError):
            asked = float(quantity(text))
            if asked > most or (asked == most and resource == "cpu"):  # the kubelet always keeps some CPU
                return (
                    f"{_in_words(resource, asked)} of {resource}, and the largest type allowed, {name}, has at most "
                    f"{_in_words(resource, most)} for them and the system"
                )
    return ""
