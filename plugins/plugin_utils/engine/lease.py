"""One writer at a time: every backend calls `WriterLease.hold` just before each real write."""

import contextlib
import socket
import time
import uuid
from functools import partial
from typing import IO, TYPE_CHECKING

from ..clients.http import ApiError, Http
from ..clients.lease import USUAL_NAMESPACE, LeaseClient, holder_of
from ..core.platform import Platform
from ..model.findings import Failure, error, info, warning
from ..model.kinds import CLUSTER, CONFIG_MAP, NAMESPACE
from ..model.objects import dig
from ..report.text import finding_lines
from ..spec import record
from . import lease_keeper, lease_wait
from .background import Background
from .lease_keeper import Claim

if TYPE_CHECKING:
    from .session import Session

_TRUSTED_SECONDS = 2  # for which a renewal covers further writes
_ASK_AGAIN_SECONDS = 10  # after the right to the Lease was refused
_UNPROTECTED = "lease-unavailable"


class PlanAgain(Exception):
    """Another run may have changed the cluster since this one made its plan. The write was not made."""


class WriterLease:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._due = 0.0  # when a write must next ask the API server
        self._writing: IO[str] | None = None
        self._held: tuple[LeaseClient, str] | None = None
        self._outlives_task = session.task.background is not None

    def note_record(self) -> None:
        """Remember the record that the plan rests on. Once the run is writing, a change to the record is its own."""
        session = self._session
        if session.task.check or session.spec.snapshot:
            return
        if session.journal.record_version is None or session.journal.writing:
            session.journal.record_version = self._record_version()

    def hold(self) -> None:
        """Return once this run may write. Raises PlanAgain, or Failure if another run has the Lease."""
        if time.monotonic() < self._due:
            return
        session = self._session
        http: Http | None = getattr(session.backend(CLUSTER), "http", None)
        if http is None:
            self._note_too_early("cluster")
            return
        home = session.platform.home
        client = LeaseClient(http, USUAL_NAMESPACE if home == Platform.home else home)
        claim = Claim.of(session.task.state_dir, session.task.host, http.connection.host, client.namespace)
        try:
            if holder := claim.holder():
                self._renew(client, claim, holder)
            else:
                self._take(http, client, claim)
        except ApiError as refusal:
            message = f"The API server answered {refusal.status} to a request for {client.subject}."
            next_step = "Fix what it names, and run again."
            raise Failure(error("api-error", client.subject, message, next_step, str(refusal))) from refusal

    def close(self, run_is_over: bool) -> None:
        """End the task. Unless the run is over, the keeper holds the Lease for the next one."""
        task = self._session.task
        if self._writing:
            self._writing.close()
        if not run_is_over and self._outlives_task:
            return
        self._session.journal.writing = False
        if not lease_keeper.release(task.state_dir, task.host) and self._held:
            client, holder = self._held
            with contextlib.suppress(Failure, ApiError):  # then it lapses
                client.release(holder)

    def _renew(self, client: LeaseClient, claim: Claim, holder: str) -> None:
        asked = time.monotonic()
        if not client.renew(holder):
            lease = client.read()
            other = lease_wait.described(lease) if lease and holder_of(lease) else ""
            now = f"The Lease is held by {other}." if other else "Nobody holds it."
            message = f"This run has lost {client.subject}, so it writes nothing more. {now}"
            raise Failure(error("lease-lost", client.subject, message, "Run again: it picks up from here."))
        self._begin_writing(client, claim, holder)
        self._due = asked + _TRUSTED_SECONDS

    def _take(self, http: Http, client: LeaseClient, claim: Claim) -> None:
        session = self._session
        if self._lacks_namespace(client.namespace):
            self._note_too_early(f"namespace {client.namespace}")
            return
        if denied := client.denied_verbs():
            self._go_unprotected(client, f"This user may not {'/'.join(denied)} leases in {client.namespace}.")
            return
        holder = self._name()
        try:
            contested = lease_wait.take(client, holder, session.spec.timeout, session.say, session.task.abandoned)
        except ApiError as refusal:
            if refusal.status != 403:
                raise
            self._go_unprotected(client, str(refusal))
            return
        claim.save(holder)
        self._begin_writing(client, claim, holder)
        self._start_keeper(LeaseClient(http, client.namespace, patient=False), claim, holder)
        session.journal.findings.pop(_UNPROTECTED, None)
        if contested:
            raise PlanAgain("another run was changing this cluster")
        self._check_record()
        self._due = time.monotonic() + _TRUSTED_SECONDS

    def _begin_writing(self, client: LeaseClient, claim: Claim, holder: str) -> None:
        self._writing = self._writing or claim.writing()
        self._held = client, holder
        self._session.journal.writing = True

    def _start_keeper(self, client: LeaseClient, claim: Claim, holder: str) -> None:
        if background := self._session.task.background:
            with contextlib.suppress(OSError):
                background.start(partial(lease_keeper.keep, client, claim, holder, background))
                return
        self._outlives_task = False  # each task then takes the Lease for itself
        Background().start(partial(lease_keeper.keep, client, claim, holder, Background()))

    def _name(self) -> str:
        journal = self._session.journal
        playbook = journal.operation
        if playbook == "converge":
            playbook = "site" if journal.whole else f"role {', '.join(journal.roles)}"
        user = journal.user or "an unknown user"
        return f"{user} on {socket.gethostname()}, running {playbook} ({uuid.uuid4().hex[:8]})"

    def _lacks_namespace(self, name: str) -> bool:
        cluster = self._session.backend(CLUSTER).snapshot
        return name != USUAL_NAMESPACE and cluster.knows(NAMESPACE, name=name) and not cluster.get(NAMESPACE, name)

    def _note_too_early(self, missing: str) -> None:
        if not self._held:  # else teardown has removed it
            message = f"The {missing} was not there to hold a Lease, so writes meanwhile did not wait for other runs."
            self._session.journal.note("lease", [info("lease-not-yet", missing, message)])

    def _go_unprotected(self, client: LeaseClient, evidence: str) -> None:
        journal = self._session.journal
        if not journal.writing:
            self._check_record()
        if _UNPROTECTED not in journal.findings:
            message = f"This run cannot take {client.subject}, so it is not protected from other runs."
            next_step = f"Grant get, create, patch and delete on leases.coordination.k8s.io in {client.namespace}."
            finding = warning(_UNPROTECTED, client.subject, message, next_step, evidence)
            journal.note(_UNPROTECTED, [finding])
            self._session.say(*finding_lines(finding))
        journal.writing = True
        self._due = time.monotonic() + _ASK_AGAIN_SECONDS

    def _check_record(self) -> None:
        listings = self._session.backend(CLUSTER).snapshot.listings
        for query in [query for query in listings if query.kind == CONFIG_MAP]:
            del listings[query]
        if self._record_version() != self._session.journal.record_version:
            raise PlanAgain("the record has changed since this run read it")

    def _record_version(self) -> str:
        stored = self._session.platform.stored(self._session.backend(CLUSTER).snapshot, record.NAME)
        return dig(stored, "metadata", "resourceVersion", default="")
