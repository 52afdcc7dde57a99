"""The AWS endpoint: a moto server, behind a front that adds paging, quotas, reservations and the instances."""

import contextlib
import fnmatch
import functools
import json
import os
import socket
import sys
import threading
import time
import xml.etree.ElementTree as ET
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import parse_qsl, urlencode

import urllib3

from lab.hardware import INSTANCES, NVIDIA
from lab.process import free_port, spawn
from lab.standin import StandIn
from lab.standins.ec2 import QUOTAS, RETIRED, Ec2, Ec2Error, Instance, offerings

if TYPE_CHECKING:
    from lab.core import Lab

Answer = tuple[int, bytes]
_PAGED = {"DescribeInstanceTypes": "instanceTypeSet", "DescribeInstanceTypeOfferings": "instanceTypeOfferingSet"}
_STATE_CODES = {"pending": 0, "running": 16, "shutting-down": 32}
_PROXY_PAGE = b"<!DOCTYPE html>\n<html><head><meta charset=utf-8></head><body>Sign in to go on.<br></body></html>"
_PROXY_STATUS = {"aws-proxy-page": 403, "aws-proxy-login": 200}
_starting = threading.Lock()


@functools.cache
def _moto_url() -> str:
    """moto takes seconds to start, so one serves the whole process, from the first request on."""
    port = free_port()
    env = {"PATH": os.environ["PATH"], "AWS_EC2_METADATA_DISABLED": "true", "MOTO_EC2_LOAD_DEFAULT_AMIS": "false"}
    process = spawn([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], Path(os.devnull), env)
    while process.poll() is None:
        with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return f"http://127.0.0.1:{port}"
        time.sleep(0.1)
    raise RuntimeError("moto did not start; is moto[server] installed?")


def _moto(body: str, headers: Mapping[str, str]) -> Answer:
    with _starting:
        url = _moto_url()
    response = urllib3.request("POST", url, body=body, headers=headers, retries=False, timeout=120)
    return response.status, response.data


def _xml(tag: str, value: Any) -> ET.Element:
    element = ET.Element(tag)
    if isinstance(value, dict):
        element.extend(_xml(key, inner) for key, inner in value.items())
    elif isinstance(value, list):
        element.extend(_xml("item", inner) for inner in value)
    else:
        element.text = str(value)
    return element


def _passes(query: Mapping[str, str], fields: Mapping[str, str]) -> bool:
    """Whether an item with these fields passes the request's filters."""
    for key, name in query.items():
        if key.startswith("Filter.") and key.endswith(".Name"):
            values = [value for k, value in query.items() if k.startswith(f"{key.removesuffix('Name')}Value.")]
            if not any(fnmatch.fnmatchcase(fields.get(name, ""), value) for value in values):
                return False
    return True


def _refusal(error: Ec2Error) -> Answer:
    return error.status, ET.tostring(_xml("Response", {"Errors": {"Error": {"Code": error.code, "Message": error}}}))


def _listed(query: Mapping[str, str], parameter: str) -> list[str]:
    return [value for key, value in query.items() if key.startswith(f"{parameter}.")]


def _type_info(name: str) -> dict[str, Any]:
    hardware = INSTANCES[name]
    gpu = hardware.gpus[0]
    model, maker = ("V100", "NVIDIA") if gpu.vendor == NVIDIA else (gpu.product, "Habana")
    entry = {
        "name": model,
        "manufacturer": maker,
        "count": len(hardware.gpus),
        "memoryInfo": {"sizeInMiB": gpu.memory_mib},
    }
    return {
        "instanceType": name,
        "processorInfo": {"supportedArchitectures": ["x86_64"]},
        "vCpuInfo": {"defaultVCpus": hardware.cpus},
        "memoryInfo": {"sizeInMiB": hardware.memory_gib * 1024},
        "gpuInfo": {"gpus": [entry]},
    }


class AwsEndpoint(StandIn):
    NAME = "aws-endpoint"
    FAULTS: ClassVar = {
        "aws-denied": "the AWS credentials in the environment may read nothing",
        "aws-other-account": (
            "the AWS credentials in the environment are another account's, with no GPU quota, other zone names, and "
            "none of the cluster's instances or reservations"
        ),
        "aws-proxy-page": "a proxy answers every AWS call with 403 and an HTML page",
        "aws-proxy-login": "a proxy answers every AWS call with 200 and an HTML page",
    }

    def __init__(self, lab: "Lab", ec2: Ec2) -> None:
        super().__init__(lab)
        self._ec2 = ec2
        self.calls: list[str] = []  # the actions asked for so far
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                kept = ("Authorization", "Content-Type", "X-Amz-Target")
                status, data = answer(body, {name: self.headers[name] for name in kept if name in self.headers})
                self.send_response(status)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, format: str, *args: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.2,), daemon=True).start()
        lab.env |= {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._server.server_port}",
            "AWS_ACCESS_KEY_ID": "lab",
            "AWS_SECRET_ACCESS_KEY": "lab",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, body: str, headers: Mapping[str, str]) -> Answer:
        service, _, action = headers.get("X-Amz-Target", "").partition(".")
        query = dict(parse_qsl(body))
        action = action or query.get("Action", "")
        self.calls.append(action)
        for fault, status in _PROXY_STATUS.items():
            if self.fault(fault):
                return status, _PROXY_PAGE
        if service.startswith("ServiceQuotas"):
            status, document = self._quotas(action, json.loads(body))
            return status, json.dumps(document).encode()
        if self.fault("aws-denied"):
            return _refusal(Ec2Error(403, "UnauthorizedOperation", "You are not authorized to perform this operation."))
        if action == "DescribeCapacityReservations":
            return self._reservations(query)
        if query.get("LocationType") == "availability-zone" and self.fault("aws-other-account"):
            return self._offerings_elsewhere(query)
        if action == "DescribeInstances":
            return self._instances(query)
        return self._paged(action, query, headers) if action in _PAGED else _moto(body, headers)

    def _quotas(self, action: str, request: Mapping[str, Any]) -> tuple[int, dict[str, Any]]:
        if self.fault("aws-denied"):
            return 400, {
                "__type": "AccessDeniedException",
                "Message": f"User is not authorized to perform: servicequotas:{action}",
            }
        quotas = [
            {
                "ServiceCode": "ec2",
                "QuotaCode": code,
                "QuotaName": QUOTAS[code][2],
                "Value": 0.0 if "Default" in action else float(self._quota(code)),
            }
            for code in self._ec2.quota_codes()
            if request.get("ServiceCode") == "ec2" and request.get("QuotaCode", code) == code
        ]
        if quotas and action.startswith("Get"):
            return 200, {"Quota": quotas[0]}
        if quotas and action.startswith("List"):
            start = int(request.get("NextToken", 0))
            return 200, {
                "Quotas": quotas[start : start + 3],
                **({"NextToken": str(start + 3)} if quotas[start + 3 :] else {}),
            }
        return 400, {"__type": "NoSuchResourceException", "Message": "The specified service or quota does not exist."}

    def _quota(self, code: str) -> int:
        if self.fault("aws-other-account"):
            return 32 if QUOTAS[code][0] == "m" else 0
        return self._ec2.quota(code)

    def _offerings_elsewhere(self, query: Mapping[str, str]) -> Answer:
        """Each account has its own names for a region's zones."""
        offered = sorted(offerings(self._ec2.region))
        zones = sorted({zone for _, zone in offered})
        renamed = dict(zip(zones, [*zones[1:], zones[0]], strict=True))
        items = [
            {"instanceType": name, "locationType": "availability-zone", "location": renamed[zone]}
            for name, zone in offered
            if _passes(query, {"instance-type": name, "location": renamed[zone]})
        ]
        return 200, ET.tostring(_xml("DescribeInstanceTypeOfferingsResponse", {"instanceTypeOfferingSet": items}))

    def _reservations(self, query: Mapping[str, str]) -> Answer:
        known = {} if self.fault("aws-other-account") else self._ec2.reservations()
        named = _listed(query, "CapacityReservationId")
        if unknown := [id for id in named if id not in known]:
            return _refusal(Ec2.no_reservation(unknown[0]))
        items = [
            each.described()
            for each in map(known.__getitem__, named or known)
            if _passes(
                query, {"instance-type": each.instance_type, "availability-zone": each.zone, "state": each.state}
            )
        ]
        return 200, ET.tostring(_xml("DescribeCapacityReservationsResponse", {"capacityReservationSet": items}))

    def _visible_instances(self) -> dict[str, Instance]:
        if self.fault("aws-other-account"):
            zone, hardware = f"{self._ec2.region}a", INSTANCES["m5.large"]
            bastion = Instance("i-0ba57100000000001", "bastion", "172.31.0.4", "", zone, hardware, False, {})
            bastion.state = "running"
            return {bastion.id: bastion}
        return {instance.id: instance for instance in list(self._ec2.instances.values())}

    def _instances(self, query: Mapping[str, str]) -> Answer:
        known, named = self._visible_instances(), _listed(query, "InstanceId")
        if unknown := [id for id in named if id not in known]:
            message = f"The instance ID '{unknown[0]}' does not exist"
            return _refusal(Ec2Error(400, "InvalidInstanceID.NotFound", message))
        blocks = {id for id, each in self._ec2.reservations().items() if each.block}
        found = []
        for instance in map(known.__getitem__, named or known):
            lifecycle = "spot" if instance.spot else "capacity-block" if instance.reservation in blocks else ""
            fields = {
                "instance-id": instance.id,
                "instance-type": instance.hardware.instance_type,
                "instance-state-name": instance.state,
                "availability-zone": instance.zone,
                "instance-lifecycle": lifecycle,
                "capacity-reservation-id": instance.reservation,
                **{f"tag:{key}": value for key, value in instance.tags.items()},
            }
            item = {
                "instanceId": instance.id,
                "instanceType": instance.hardware.instance_type,
                "instanceState": {"code": _STATE_CODES[instance.state], "name": instance.state},
                "instanceLifecycle": lifecycle,
                "capacityReservationId": instance.reservation,
                "placement": {"availabilityZone": instance.zone},
                "cpuOptions": {"coreCount": instance.hardware.cpus // 2, "threadsPerCore": 2},
                "tagSet": [{"key": key, "value": value} for key, value in instance.tags.items()],
            }
            if _passes(query, fields):
                found.append({"instancesSet": [{key: value for key, value in item.items() if value}]})
        return 200, ET.tostring(_xml("DescribeInstancesResponse", {"reservationSet": found}))

    def _paged(self, action: str, query: dict[str, str], headers: Mapping[str, str]) -> Answer:
        start, size = int(query.pop("NextToken", 0)), int(query.pop("MaxResults", 100))
        named = {key: name for key, name in query.items() if key.startswith("InstanceType.")}
        if any(key.startswith("Filter.") for key in query):
            size = 2  # EC2 filters after it pages, so filtered pages are short
        items: list[ET.Element] = []
        known = [name for name in named.values() if name not in RETIRED]
        if known or not named:
            rest = {key: value for key, value in query.items() if key not in named}
            status, data = _moto(
                urlencode(rest | {f"InstanceType.{n}": name for n, name in enumerate(known, 1)}), headers
            )
            if status != 200:
                return status, data
            root = ET.fromstring(data)
            for element in root.iter():
                element.tag = element.tag.rpartition("}")[2]
            items = root.findall(f"{_PAGED[action]}/item")
        items += [_xml("item", item) for item in self._retired(action, query, list(named.values()))]
        page = _xml(
            f"{action}Response", {_PAGED[action]: [], **({"nextToken": start + size} if items[start + size :] else {})}
        )
        page[0].extend(items[start : start + size])
        return 200, ET.tostring(page)

    def _retired(self, action: str, query: Mapping[str, str], named: list[str]) -> list[dict[str, Any]]:
        if action == "DescribeInstanceTypes":
            return [
                _type_info(name)
                for name in RETIRED
                if name in (named or [name]) and _passes(query, {"instance-type": name})
            ]
        scope, region = query.get("LocationType", "region"), self._ec2.region
        places = {(name, region if scope == "region" else zone) for name, zone in offerings(region) if name in RETIRED}
        return [
            {"instanceType": name, "locationType": scope, "location": place}
            for name, place in sorted(places)
            if scope in ("region", "availability-zone") and _passes(query, {"instance-type": name, "location": place})
        ]
