"""Real etcd, kube-apiserver, kube-scheduler and kube-controller-manager, on loopback."""

import base64
import json
import os
import secrets
import subprocess
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import urllib3

from lab.api import Api, ApiError, Obj
from lab.binaries import binary
from lab.process import free_port, spawn
from lab.tls import self_signed

# `admin` is for the command under test, so the audit log tells its requests apart.
# `developer` starts with no rights.
USERS = {"lab": "system:masters", "admin": "system:masters", "developer": "developers"}
# No node-lifecycle controller: the stand-in kubelet sends no heartbeats.
CONTROLLERS = (
    "clusterrole-aggregation,daemonset,deployment,disruption,garbagecollector,job,namespace,podgc,replicaset,"
    "resourcequota,serviceaccount,statefulset,taint-eviction-controller"
)
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "users": ["lab", "system:apiserver"]}, {"level": "Metadata"}],
}
_KEPT_ON_RESET = ("/registry/leases/kube-system/", "/registry/masterleases/", "/registry/ranges/")


class ControlPlane:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.tokens = {user: secrets.token_hex(16) for user in USERS}
        self.ca = folder / "certs" / "apiserver.crt"
        self._port = free_port()
        self.url = f"https://127.0.0.1:{self._port}"
        self.api = Api(self.url, self.ca, self.tokens["lab"])
        self._etcd = f"http://127.0.0.1:{free_port()}"
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._bootstrap_keys: set[str] = set()
        self._audit: list[Obj] = []
        self._audit_read = 0  # bytes of the log that `_audit` holds
        self._audit_since = datetime.now(UTC)
        self._audit_lock = threading.Lock()

    def start(self) -> None:
        self._write_files()
        peer = f"http://127.0.0.1:{free_port()}"
        self._run(
            "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={self._etcd}",
            f"--advertise-client-urls={self._etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        )
        self._start_api_server()
        self._bootstrap_keys = set(self._keys())
        shared = [f"--kubeconfig={self.kubeconfig('lab')}", "--leader-elect=false", "--secure-port=0"]
        shared += ("--kube-api-qps=500", "--kube-api-burst=500")
        self._run("kube-scheduler", *shared)
        self._run("kube-controller-manager", *shared, f"--controllers={CONTROLLERS}")

    def stop(self) -> None:
        for name in reversed(list(self._processes)):
            self._kill(name)

    def restart_api_server(self) -> None:
        self._kill("kube-apiserver")
        self._start_api_server()

    def reset(self) -> None:
        """Remove all that was made since start-up. Deleting in etcd skips finalizers, and watchers still see it."""
        for service in self.api.items("apiregistration.k8s.io/v1", "APIService"):
            if service["spec"].get("service"):  # the API server removes those of CRDs itself
                self.api.delete(service)
        while True:
            keys = [key for key in self._keys() if self._is_added(key)]
            if not keys:
                break
            for key in sorted(keys, key=lambda key: ("/namespaces/" not in key, "customresourcedefinitions" in key)):
                self._etcd_call("deleterange", key=key)
            time.sleep(0.1)  # controllers may still be acting on what they saw last
        self.api.forget_discovery()
        self.clear_audit()

    def clear_audit(self) -> None:
        with self._audit_lock:
            (self.folder / "audit.log").write_text("")
            self._audit, self._audit_read, self._audit_since = [], 0, datetime.now(UTC)

    def kubeconfig(self, user: str = "admin") -> Path:
        path = self.folder / f"{user}.kubeconfig"
        cluster = {"server": self.url, "certificate-authority-data": base64.b64encode(self.ca.read_bytes()).decode()}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": user, "user": {"token": self.tokens[user]}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": user}}],
        }
        path.write_text(json.dumps(config))
        return path

    def audit(self) -> list[Obj]:
        """Every request so far by anyone but the lab and the control plane itself."""
        with self._audit_lock, (self.folder / "audit.log").open("rb") as log:
            log.seek(self._audit_read)
            whole_lines, newline, _ = log.read().rpartition(b"\n")
            self._audit_read += len(whole_lines + newline)
            for entry in map(json.loads, whole_lines.lstrip(b"\0").splitlines()):
                # A watch is logged when it ends, so one that began before the log was cleared can still turn up.
                if datetime.fromisoformat(entry["requestReceivedTimestamp"]) >= self._audit_since:
                    self._audit.append(entry)
            return list(self._audit)

    def _is_added(self, key: str) -> bool:
        if key in self._bootstrap_keys or key.startswith(_KEPT_ON_RESET):
            return False
        parts = key.split("/")
        if parts[2] == "serviceaccounts" and parts[4] == "default":
            return f"/registry/namespaces/{parts[3]}" not in self._bootstrap_keys
        return parts[2] != "apiregistration.k8s.io"

    def _keys(self) -> list[str]:
        found = self._etcd_call("range", key="/registry/", range_end="/registry0", keys_only=True)
        return [base64.b64decode(pair["key"]).decode() for pair in found.get("kvs", [])]

    def _etcd_call(self, verb: str, **fields: str | bool) -> Obj:
        body = {k: base64.b64encode(v.encode()).decode() if isinstance(v, str) else v for k, v in fields.items()}
        return urllib3.request("POST", f"{self._etcd}/v3/kv/{verb}", json=body).json()

    def _write_files(self) -> None:
        certificate, key = self_signed()
        self.ca.parent.mkdir(exist_ok=True)
        self.ca.write_bytes(certificate)
        self.ca.with_suffix(".key").write_bytes(key)
        (self.folder / "sa.key").write_bytes(self_signed()[1])
        (self.folder / "tokens.csv").write_text("".join(f"{self.tokens[u]},{u},{u},{g}\n" for u, g in USERS.items()))
        (self.folder / "audit-policy.json").write_text(json.dumps(_AUDIT_POLICY))

    def _start_api_server(self) -> None:
        self._run(
            "kube-apiserver",
            f"--etcd-servers={self._etcd}",
            f"--secure-port={self._port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--allow-privileged",
            "--enable-priority-and-fairness=false",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=127.96.0.0/16",
            "--service-account-issuer=https://127.0.0.1",
            "--kubelet-preferred-address-types=InternalIP",
            f"--cert-dir={self.folder / 'certs'}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            f"--service-account-key-file={self.folder / 'sa.key'}",
            f"--service-account-signing-key-file={self.folder / 'sa.key'}",
            f"--audit-policy-file={self.folder / 'audit-policy.json'}",
            f"--audit-log-path={self.folder / 'audit.log'}",
            "--audit-log-maxsize=100000",  # in MB. The log must not rotate under its reader
        )
        deadline = time.monotonic() + 180
        while not self._ready():
            if time.monotonic() > deadline or any(p.poll() is not None for p in self._processes.values()):
                ends = (f"{log.name}: {log.read_text()[-600:]}" for log in sorted(self.folder.glob("*.log")))
                raise RuntimeError("\n".join(["the control plane did not start. Its logs end so:", *ends]))
            time.sleep(0.1)

    def _ready(self) -> bool:
        try:
            return self.api.open("GET", "/readyz").data == b"ok" and len(self.api.items("v1", "Namespace")) >= 4
        except (ApiError, urllib3.exceptions.HTTPError):
            return False

    def _run(self, name: str, *flags: str) -> None:
        # With several threads each, these mostly idle programs spend a fifth of their CPU time on waking one another.
        env = {"PATH": os.environ["PATH"], "GOMAXPROCS": "1", "GOGC": "300", "GOMEMLIMIT": "3GiB"}
        self._processes[name] = spawn([binary(name), *flags], self.folder / f"{name}.log", env)

    def _kill(self, name: str) -> None:
        process = self._processes.pop(name)
        process.kill()
        process.wait()
