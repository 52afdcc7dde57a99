"""Events as client-go's recorder writes them: counted, combined and rate-limited."""

import time
from collections import defaultdict

from lab.api import ApiError, Obj
from lab.cache import Cache
from lab.objects import digest, new, now

_BURST, _REFILL_SECONDS = 25, 300
_DISTINCT_MESSAGES = 10


class Recorder:
    def __init__(self, kube: Cache, component: str) -> None:
        self._kube = kube
        self._component = component
        self._messages: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self._counts: defaultdict[str, int] = defaultdict(int)
        self._tokens: dict[tuple[str, str], tuple[float, float]] = {}
        self.muted = False

    def normal(self, obj: Obj, reason: str, message: str) -> None:
        self._record(obj, "Normal", reason, message)

    def warning(self, obj: Obj, reason: str, message: str) -> None:
        self._record(obj, "Warning", reason, message)

    def _record(self, obj: Obj, kind: str, reason: str, message: str) -> None:
        if self.muted:
            return
        meta = obj["metadata"]
        identity, seen = message, self._messages[meta["uid"], reason]
        if len(seen | {message}) >= _DISTINCT_MESSAGES:
            identity, message = "", f"(combined from similar events): {message}"
        else:
            seen.add(message)
        name = f"{meta['name']}.{digest([meta['uid'], self._component, reason, identity])[:16]}"
        self._counts[name] += 1
        if not self._take_token((meta["uid"], kind)):
            return
        involved = {"apiVersion": obj["apiVersion"], "kind": obj["kind"]}
        involved |= {key: meta[key] for key in ("name", "namespace", "uid") if key in meta}
        latest = {"message": message, "count": self._counts[name], "lastTimestamp": now()}
        event = new("v1", "Event", name, meta.get("namespace", "default"), None, involvedObject=involved, **latest)
        event |= {"reason": reason, "type": kind, "source": {"component": self._component}, "firstTimestamp": now()}
        try:
            self._kube.api.create(event)
        except ApiError as error:
            if error.status != 409:
                raise
            self._kube.api.patch(event, latest)

    def _take_token(self, key: tuple[str, str]) -> bool:
        moment = time.monotonic()
        tokens, since = self._tokens.get(key, (_BURST, moment))
        tokens = min(_BURST, tokens + (moment - since) / _REFILL_SECONDS)
        self._tokens[key] = (tokens - 1 if tokens >= 1 else tokens, moment)
        return tokens >= 1
