"""Credentials and transport, from kubernetes.core, so that every way its users authenticate works here too."""

import logging
import logging.handlers
import os
from pathlib import Path
from typing import Any

from ..model.findings import Failure, error
from ..model.objects import Obj
from ..model.secrets import Secrets

# Imported here, Ansible's parent process loads these once; inside a task, each fork would again.
try:
    import kubernetes
    import urllib3
    from ansible_collections.kubernetes.core.plugins.module_utils.args_common import AUTH_ARG_MAP
    from ansible_collections.kubernetes.core.plugins.module_utils.k8s import client as core

    MISSING = ""
except ImportError as problem:
    MISSING = str(problem)

_PATHS = ("kubeconfig", "ssl_ca_cert", "cert_file", "key_file")
_WHERE = "Log in with oc or kubectl, set KUBECONFIG, or give gpuready_connection."


class Connection:
    """Explicit `options` replace `K8S_AUTH_*` entirely: kubernetes.core would let those override a context."""

    def __init__(self, options: Obj | None, secrets: Secrets, variable: str = "gpuready_connection") -> None:
        if MISSING:
            next_step = "Install the kubernetes.core collection, and this collection's requirements.txt with pip."
            raise Failure(error("missing-dependency", "kubernetes.core", "It cannot be loaded.", next_step, MISSING))
        self._secrets = secrets
        self._variable = variable
        if options:
            self._auth = {name: options[option] for name, option in AUTH_ARG_MAP.items() if option in options}
            user, groups = options.get("impersonate_user"), options.get("impersonate_groups", ())
        else:
            self._auth = {name: value for name, value in core._create_auth_spec().items() if value not in ("", {})}
            given = core._create_headers()
            user, groups = given.get("Impersonate-User"), given.get("Impersonate-Group", ())
        self._impersonate: list[Any] = [("Impersonate-User", user)] * bool(user) + [
            ("Impersonate-Group", g) for g in groups
        ]
        secrets.collect(self._auth)
        self._find_files()
        self.host = ""
        self.reload()

    def reload(self) -> None:
        """Read the credentials again, which runs the kubeconfig's exec plugin if it has one."""
        self.configuration = self._configure()
        host = self.configuration.host.rstrip("/")
        if self.host not in ("", host):
            raise Failure(error("wrong-cluster", self._variable, f"It led to {self.host}, and now leads to {host}."))
        self.host = host
        self.configuration.connection_pool_maxsize = 256  # each watch holds a connection
        self.configuration.keep_alive = True  # else a load balancer drops idle watches, and says nothing
        try:
            self.pool = kubernetes.client.rest.RESTClientObject(self.configuration).pool_manager
        except urllib3.exceptions.HTTPError as problem:
            raise self._failure("The proxy is not a URL such as http://proxy:3128.") from problem

    def headers(self) -> Any:
        headers = urllib3.HTTPHeaderDict([("User-Agent", "gpuready"), ("Accept-Encoding", "gzip"), *self._impersonate])
        if "api_key" in self._auth:
            headers["Authorization"] = f"Bearer {self._auth['api_key'].strip()}"
        elif self.configuration.username:
            headers["Authorization"] = self.configuration.get_basic_auth_token()
        elif token := self.configuration.auth_settings().get("BearerToken", {}).get("value"):
            headers["Authorization"] = token
        self._secrets.add(headers.get("Authorization", "").partition(" ")[2])
        return headers

    def _find_files(self) -> None:
        auth = self._auth
        self_contained = "host" in auth and bool({"api_key", "password", "cert_file"} & set(auth))
        in_pod = "KUBERNETES_SERVICE_HOST" in os.environ and not (
            {"context"} & set(auth) or os.environ.get("KUBECONFIG")
        )
        if self_contained:
            auth.pop("kubeconfig", None)
        elif not in_pod:
            auth.setdefault("kubeconfig", os.environ.get("KUBECONFIG") or "~/.kube/config")
        for name in _PATHS:
            if isinstance(auth.get(name), str):
                paths = [Path(part).expanduser() for part in auth[name].split(os.pathsep)]
                if not any(path.is_file() for path in paths):
                    shown = "given" if "\n" in auth[name] else auth[name]
                    raise self._failure(f"The {AUTH_ARG_MAP[name]} file {shown} does not exist.")
                auth[name] = os.pathsep.join(map(str, paths))

    def _configure(self) -> Any:
        kubernetes.client.Configuration.set_default(None)  # else one connection's credentials seed the next
        logged = logging.handlers.BufferingHandler(100)  # the client only logs a failed exec plugin, and goes on
        logged.setLevel(logging.ERROR)
        logging.getLogger().addHandler(logged)
        try:
            configuration = core._create_configuration(dict(self._auth))
        except kubernetes.config.ConfigException as problem:
            raise self._failure("The kubeconfig is not usable.", str(problem)) from problem
        except Exception as problem:  # a parser's own text would quote the file, tokens and all
            raise self._failure(f"The kubeconfig cannot be read ({type(problem).__name__}).") from problem
        finally:
            logging.getLogger().removeHandler(logged)
        if logged.buffer:
            said = logged.buffer[0].getMessage()
            missing = "No such file" in said
            message = f"The kubeconfig's exec plugin {'is not installed, or not on PATH' if missing else 'failed'}."
            next_step = "Install it where ansible-playbook runs." if missing else "Log in again with the plugin's tool."
            raise Failure(error("auth-plugin", self._variable, message, next_step, said))
        return configuration

    def _failure(self, message: str, evidence: str = "") -> Failure:
        return Failure(error("no-connection", self._variable, message, _WHERE, evidence))
