"""Causes that any pod or program can meet."""

from . import admission, confinement, host, invalid_pods, leases, system

ANY_PROGRAM = (*system.ROWS, *leases.ROWS, *confinement.ROWS, *host.ROWS)
CREATION = (*invalid_pods.ROWS, *admission.ROWS)
