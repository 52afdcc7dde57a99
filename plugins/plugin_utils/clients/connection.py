"""Credentials and transport. The options and `K8S_AUTH_*` variables are kubernetes.core's, and mean the same here."""

import base64
import contextlib
import copy
import logging
import logging.handlers
import os
import threading
import time
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ..model.findings import Failure, error
from ..model.objects import Obj
from ..model.secrets import Secrets, sendable
from ..model.text import version_key

# Imported here, Ansible's parent process loads these once; inside a task, each fork would again.
try:
    import kubernetes
    import urllib3
    from ansible_collections.kubernetes.core.plugins.module_utils.args_common import AUTH_ARG_MAP, AUTH_ARG_SPEC

    MISSING = ""
except ImportError as problem:
    MISSING = str(problem)

OLDEST_CLIENT = 37
# The client would run an exec plugin before every request once its token has under five minutes left.
RENEW_SECONDS = 60
_PATHS = ("kubeconfig", "ssl_ca_cert", "cert_file", "key_file")
_LONGEST_PATH = 200
_LOGINS = ({"api_key"}, {"username", "password"}, {"cert_file", "key_file"})
_OVERRIDES = ("host", "verify_ssl", "ssl_ca_cert", "cert_file", "key_file", "proxy", "no_proxy")
_WHERE = "Log in with oc or kubectl, set KUBECONFIG, or give gpuready_connection."


def _variable(*names: str) -> str:
    return next(filter(None, (os.environ.get(f"K8S_AUTH_{name.upper()}") for name in names)), "")


def _options_from_environment() -> Obj:
    options: Obj = {}
    for name, spec in AUTH_ARG_SPEC.items():
        value: Any = _variable(name, *spec.get("aliases", ()))
        if "options" in spec:
            value = {key: given for key in spec["options"] if (given := _variable(f"{name}_{key}"))}
        if not value:
            continue
        if spec.get("type") == "bool":
            value = value.lower() not in ("0", "false", "no")
        elif spec.get("type") == "list":
            value = [item for item in value.split(",") if item]
        options[name] = value
    return options


def old_client_advice() -> str:
    """Return what to do if the `kubernetes` package is too old to connect as kubectl would, or else an empty string."""
    if version_key(kubernetes.__version__) >= (OLDEST_CLIENT,):
        return ""
    return (
        f"Upgrade the kubernetes Python package from {kubernetes.__version__} to {OLDEST_CLIENT} or later: older ones "
        "may ignore the system's CA store, HTTPS_PROXY, NO_PROXY and a kubeconfig's proxy-url."
    )


def _basic(login: str) -> str:
    """Return a header's value for `user:password`, in UTF-8 as kubectl sends it."""
    return "Basic " + base64.b64encode(login.encode()).decode()


class Connection:
    """A connection to one API server.

    Explicit `options` replace `K8S_AUTH_*` entirely: kubernetes.core would let those override a context.
    """

    def __init__(self, options: Obj | None, secrets: Secrets, variable: str = "gpuready_connection") -> None:
        if MISSING:
            message = "The kubernetes.core collection or the kubernetes Python package cannot be loaded."
            next_step = "Install the kubernetes.core collection, and this collection's requirements.txt with pip."
            raise Failure(error("missing-dependency", "kubernetes.core", message, next_step, MISSING))
        self._secrets = secrets
        self._variable = variable
        options = options or _options_from_environment()
        self._auth = {name: options[option] for name, option in AUTH_ARG_MAP.items() if option in options}
        self._impersonate = [("Impersonate-Group", group) for group in options.get("impersonate_groups", ())]
        if user := options.get("impersonate_user"):
            self._impersonate.append(("Impersonate-User", user))
        elif self._impersonate:
            message = "impersonate_groups is set without impersonate_user, which the API server refuses."
            raise Failure(error("no-connection", variable, message, "Set impersonate_user too."))
        self._self_contained = "host" in self._auth and any(login <= set(self._auth) for login in _LOGINS)
        self._renewing = threading.Lock()
        secrets.collect(self._auth)
        self._check_text()
        self._find_files()
        self.host = ""
        self.reload()

    def reload(self) -> None:
        """Read the credentials again, which runs the kubeconfig's exec plugin if it has one."""
        loaded = self._load()
        configuration = copy.copy(loaded)  # renewing a token resets the settings of `loaded` to the kubeconfig's
        for name in _OVERRIDES:
            if name in self._auth:
                setattr(configuration, name, self._auth[name])
        host = configuration.host.rstrip("/")
        if self.host not in ("", host):
            message = f"The connection led to {self.host}, and now leads to {host}."
            raise Failure(error("wrong-cluster", self._variable, message))
        configuration.connection_pool_maxsize = 256  # each watch holds a connection
        configuration.keep_alive = True  # else a load balancer drops idle watches, and says nothing
        if not configuration.verify_ssl:  # the user asked for it, and would be warned at each request
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        try:
            configuration.proxy_headers = self._proxy_headers(configuration.proxy or "")
            self.pool = kubernetes.client.rest.RESTClientObject(configuration).pool_manager
        except (urllib3.exceptions.HTTPError, ValueError) as problem:
            raise self._failure("The proxy is not a URL such as http://proxy:3128.") from problem
        except ImportError as problem:
            message = "A SOCKS proxy needs the PySocks Python package."
            raise Failure(error("missing-dependency", "PySocks", message, "Install it with pip.")) from problem
        self.host, self.configuration, self._loaded, self._renewed = host, configuration, loaded, time.monotonic()

    def renew(self, older_than: float = 0) -> None:
        """Get a new token if the present one is about to expire, unless that was tried within `older_than` seconds."""
        with self._renewing:
            if self._loaded.refresh_api_key_hook and time.monotonic() - self._renewed >= older_than:
                self._loaded.refresh_api_key_hook(self._loaded)
                self._renewed = time.monotonic()

    def headers(self) -> Any:
        headers = urllib3.HTTPHeaderDict([("User-Agent", "gpuready"), ("Accept-Encoding", "gzip"), *self._impersonate])
        if "api_key" in self._auth:
            headers["Authorization"] = f"Bearer {sendable(self._auth['api_key'], 'The api_key', self._variable)}"
        elif "username" in self._auth:
            headers["Authorization"] = _basic(f"{self._auth['username']}:{self._auth.get('password', '')}")
        elif self._loaded.api_key:
            self.renew(RENEW_SECONDS)
            scheme, _, token = next(iter(self._loaded.api_key.values())).strip().partition(" ")
            headers["Authorization"] = f"{scheme} {sendable(token, 'The token from the kubeconfig', self._variable)}"
        self._secrets.add(headers.get("Authorization", "").partition(" ")[2])
        return headers

    def _proxy_headers(self, proxy: str) -> dict[str, str]:
        """Return the proxy's headers, with any login from its URL, which kubectl and Helm use but urllib3 ignores."""
        url, given = urlsplit(proxy), self._auth.get("proxy_headers", {})
        if url.username:
            given = {"proxy_basic_auth": f"{unquote(url.username)}:{unquote(url.password or '')}", **given}
        self._secrets.collect(given)
        logins = {"proxy_basic_auth": "proxy-authorization", "basic_auth": "authorization"}
        headers = {header: _basic(given[name]) for name, header in logins.items() if given.get(name)}
        return headers | urllib3.make_headers(user_agent=given.get("user_agent"))

    def _check_text(self) -> None:
        """Refuse settings with control characters, before a library quotes it in an error."""
        given = {AUTH_ARG_MAP[name]: self._auth.get(name) for name in ("host", "proxy", "username", "password")}
        for name, value in (*given.items(), *self._auth.get("proxy_headers", {}).items(), *self._impersonate):
            if isinstance(value, str) and not value.strip().isprintable():
                message = f"The connection's {name} has a line break or another control character in it."
                raise Failure(error("invalid-input", self._variable, message, "Give it again, as one line."))

    def _find_files(self) -> None:
        auth = self._auth
        in_pod = "KUBERNETES_SERVICE_HOST" in os.environ and not (
            {"context"} & set(auth) or os.environ.get("KUBECONFIG")
        )
        if self._self_contained:
            auth.pop("kubeconfig", None)
        elif not in_pod:
            auth.setdefault("kubeconfig", os.environ.get("KUBECONFIG") or "~/.kube/config")
        for name in _PATHS:
            if isinstance(auth.get(name), str):
                paths = [Path(part).expanduser() for part in auth[name].split(os.pathsep)]
                # A key pasted in place of its path is too long a name for Path.is_file, and must not be shown.
                if not any(map(os.path.isfile, paths)):
                    shown = auth[name] if auth[name].isprintable() and len(auth[name]) <= _LONGEST_PATH else "given"
                    raise self._failure(f"The {AUTH_ARG_MAP[name]} file {shown} does not exist.")
                auth[name] = os.pathsep.join(map(str, paths))

    def _load(self) -> Any:
        """Return a client configuration with what the kubeconfig, or the pod's service account, gives."""
        configuration = kubernetes.client.Configuration()
        if self._self_contained:
            return configuration
        logged = logging.handlers.BufferingHandler(100)  # the client only logs a failed exec plugin, and goes on
        logged.setLevel(logging.ERROR)
        logging.getLogger().addHandler(logged)
        try:
            self._read_into(configuration)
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

    def _read_into(self, configuration: Any) -> None:
        kubeconfig, context = self._auth.get("kubeconfig"), self._auth.get("context")
        if kubeconfig is None:
            with contextlib.suppress(kubernetes.config.ConfigException):  # a pod need not have a token
                kubernetes.config.load_incluster_config(configuration)
                return
        config = kubernetes.config
        load = config.load_kube_config_from_dict if isinstance(kubeconfig, dict) else config.load_kube_config
        load(kubeconfig, context, configuration, persist_config=self._auth.get("persist_config", False))

    def _failure(self, message: str, evidence: str = "") -> Failure:
        return Failure(error("no-connection", self._variable, message, _WHERE, evidence))
