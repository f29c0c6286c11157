"""What the comparisons share: running commands, and installing peers."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

Command = list[str | Path]

CHECKOUT = Path(__file__).resolve().parents[2]
BIN = CHECKOUT / "bin"
PEERS = Path(os.environ.get("PEERS", Path.home() / ".cache/parley-peers"))
ENVIRONMENT = os.environ | {"CGO_ENABLED": "0", "MKL_THREADING_LAYER": "sequential", "OPENBLAS_NUM_THREADS": "1"}
MPIRUN: Command = ["mpirun.openmpi", "--allow-run-as-root", "--mca", "btl", "self,vader"]
AS_INTEL: Command = [CHECKOUT / "bench/numerics/as_intel.c", "-rdynamic"]  # for gcc


def output(*command: str | Path) -> str:
    done = subprocess.run(command, cwd=CHECKOUT, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{done.stderr}compare: failed: {shlex.join(map(str, command))}")
    return done.stdout


def from_debian(*packages: str) -> None:
    if subprocess.run(["dpkg", "-s", *packages], capture_output=True, check=False).returncode != 0:
        sudo = ["sudo"] if os.getuid() else []
        output(*sudo, "apt-get", "update", "-qq")
        output(*sudo, "apt-get", "install", "-qqy", "--no-install-recommends", *packages)


def from_conda(prefix: Path, *packages: str) -> None:
    if not (prefix / "lib").is_dir():
        output("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages)
