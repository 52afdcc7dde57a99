"""check_release.py BIN TARBALL: check a tarball with galaxy-importer, antsibull-docs and ansible-test, all from BIN."""

import json
import os
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

# ansible-test's other sanity rules download a pip of their own.
OFFLINE_RULES = (
    *("action-plugin-docs", "compile", "empty-init", "ignores", "line-endings", "no-assert", "no-get-exception"),
    *("no-illegal-filenames", "no-smart-quotes", "replace-urlopen", "shebang", "symlinks"),
    *("use-argspec-type-path", "use-compat-six"),
)


def with_repository(installed: Path, tarball: Path) -> Path:
    """Write a tarball for galaxy-importer, which checks nothing else while the repository is missing, and return it."""
    manifest = json.loads((installed / "MANIFEST.json").read_text(encoding="utf-8"))
    if not manifest["collection_info"]["repository"]:
        print("galaxy.yml names no repository, and Galaxy will refuse the collection until it does.", flush=True)
        manifest["collection_info"]["repository"] = "https://example.com"
        (installed / "MANIFEST.json").write_text(json.dumps(manifest), encoding="utf-8")
    with tarfile.open(tarball, "w:gz") as archive:
        for path in installed.iterdir():
            archive.add(path, path.name)
    return tarball


def main(programs: Path, tarball: Path) -> int:
    python = sysconfig.get_python_version()
    rules = [f"--test={name}" for name in OFFLINE_RULES]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        installed = folder / "ansible_collections" / "gpuready" / "cluster"
        with tarfile.open(tarball) as archive:
            archive.extractall(installed, filter="data")
        dependency = Path(sysconfig.get_path("purelib"), "ansible_collections", "kubernetes")
        (folder / "ansible_collections" / "kubernetes").symlink_to(dependency)
        env = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "ANSIBLE_HOME": name}

        def run(*command: str | Path, cwd: Path = folder, **more: str) -> "subprocess.CompletedProcess[str]":
            done = subprocess.run(command, cwd=cwd, env=env | more, input="", capture_output=True, text=True)
            print(done.stdout, done.stderr, sep="", flush=True)
            return done

        importer = run(
            programs / "python", "-m", "galaxy_importer.main", with_repository(installed, folder / tarball.name)
        )
        docs = run(
            programs / "antsibull-docs",
            "lint-collection-docs",
            "--plugin-docs",
            installed,
            ANSIBLE_COLLECTIONS_PATH=name,
        )
        sanity = run(programs / "ansible-test", "sanity", "--local", "--python", python, *rules, cwd=installed)
    return int(bool(importer.returncode or docs.returncode or sanity.returncode or "ERROR:" in importer.stdout))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute()))
