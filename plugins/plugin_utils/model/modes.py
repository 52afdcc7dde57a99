"""What each operation may do. Components ask a run's Mode, and never for the operation's name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mode:
    done: str = ""  # how a successful run's last line starts
    writes_files: bool = False  # its steps become manifests, so it waits for nothing and disrupts nothing
    only_reads: bool = False  # it changes nothing in the cluster
    moves_operators: bool = False  # it may change the version of an installed operator
    as_recorded: bool = False  # it resizes the pools as site.yml last applied them, and `gpuready_pool` may choose one
    only_shrinks: bool = False  # it gives machines back, so what a new machine would need must not stop it
    removes_all: bool = False

    @property
    def parks(self) -> bool:
        return self.as_recorded and self.only_shrinks

    @property
    def unparks(self) -> bool:
        return self.as_recorded and not self.only_shrinks


MODES = {
    "converge": Mode(),
    "render": Mode("rendered the manifests", writes_files=True, only_reads=True),
    "diagnose": Mode("diagnosed", only_reads=True),
    "snapshot": Mode("saved a snapshot", only_reads=True),
    "export": Mode("exported", only_reads=True),
    "upgrade": Mode("upgrade finished", moves_operators=True),
    "park": Mode("parked", as_recorded=True, only_shrinks=True),
    "unpark": Mode("unparked", as_recorded=True),
    "teardown": Mode("torn down", only_shrinks=True, removes_all=True),
}
