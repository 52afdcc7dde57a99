"""Find the lab's programs, and install them from conda-forge into the Python environment.

`python -m lab.binaries FOLDER PACKAGE...` installs other packages, such as another Helm, into a folder of their own.
"""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

PREFIX = Path(sys.prefix) / "lab"
PACKAGES = ["kubernetes-server 1.34.3.*", "etcd 3.4.16.*", "kubernetes-helm 3.19.*", "kustomize"]


def binary(name: str) -> Path:
    """The path of a program. One in KUBEBUILDER_ASSETS wins."""
    assets = os.environ.get("KUBEBUILDER_ASSETS")
    if assets and (Path(assets) / name).exists():
        return Path(assets) / name
    path = PREFIX / "bin" / name
    if not path.exists():
        subprocess.run([sys.executable, "-m", "lab.binaries"], check=True, cwd=Path(__file__).parent.parent)
    return path


async def _install(prefix: Path, packages: list[str]) -> None:
    import rattler

    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install(Path(sys.argv[1]), sys.argv[2:]) if sys.argv[1:] else _install(PREFIX, PACKAGES))
    os._exit(0)  # rattler's runtime can crash while the interpreter shuts down
