"""Recordings of real controllers, read where they lie beside the checkout."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "upstream" / "recordings"
needs_recordings = pytest.mark.skipif(not FOLDER.is_dir(), reason=f"there are no recordings in {FOLDER}")


def recording(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def states(name, given=()):
    """Yield the time and all objects after each event of a sequence. `given` are there from the start."""
    objects = {_key(obj): obj for obj in given}
    for index, event in enumerate(recording(name)):
        obj = event["object"]
        if obj["kind"] == "Event":  # all are the Machine API's, and were recorded without metadata and times
            metadata = {"name": f"event-{index}", "namespace": "openshift-machine-api"}
            obj.update(apiVersion="v1", metadata=metadata, lastTimestamp=f"2026-01-01T00:00:00.{index:06}Z")
        if event["type"] == "DELETED":
            objects.pop(_key(obj), None)
        else:
            objects[_key(obj)] = obj
        yield event["t"], list(objects.values())


def _key(obj):
    return obj["kind"], obj["metadata"].get("namespace"), obj["metadata"]["name"]
