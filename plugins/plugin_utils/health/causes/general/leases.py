"""Why a controller loses its leader lease, and exits."""

from ..row import GENERIC, Cause, printed_by

_LOST = r"leader election lost|failed to renew lease"
_LONG = r"(?P<delay{}>[5-9]|\d{{2,4}}|\d{{1,3}}m\d\d?)(\.\d+)?s"  # half of the usual renew deadline, or more
_NO_DISCOVERY = r"(?!.*timeout=32s)"  # discovery is throttled at every start, by a limiter of its own

ROWS = printed_by(
    "Kubernetes' client libraries",
    Cause(
        "api-server-unreachable",
        rf"Waited for {_LONG.format(1)} due to client-side throttling{_NO_DISCOVERY}"
        rf"|delay\W{{1,4}}{_LONG.format(2)}\W.*client-side throttling{_NO_DISCOVERY}",
        "The controller exits because it could not renew its leader lease in time, most likely because its own client "
        "rate limit holds its requests back, by as much as {delay}s.",
        "Raise its client's QPS and burst: in Kueue's configuration, clientConnection.qps and burst. Deleting finished "
        "objects lowers the load too.",
        "Waited for 12.4s due to client-side throttling, not priority and fairness\nleader election lost",
        GENERIC,
        also=_LOST,
        unless="connection refused|no route to host",
    ),
    Cause(
        "api-server-unreachable",
        r"(lock|lease)\b.*(?P<answer>etcdserver: [a-z ]{1,60}[a-z]|has received too many requests)",
        "The controller exits because the API server did not renew its leader lease, and answered: {answer}. The "
        "fault is in the control plane.",
        "Check etcd's disk latency and size, and what loads the API server. A longer renew deadline rides out short "
        "stalls.",
        "Failed to update lock: etcdserver: request timed out\nleader election lost",
        GENERIC,
        also=_LOST,
    ),
    Cause(
        "api-server-unreachable",
        _LOST,
        "The controller exits because it could not renew its leader lease in time: the API server is slow or out "
        "of reach, or the pod is short of CPU.",
        "Raise its CPU limit and its leader election's renew deadline, and check etcd's latency.",
        "leader election lost",
        GENERIC,
    ),
)
