"""Compares a real PyTorch DataLoader under our runtime with the same under runc. docs/performance.md has the method."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
PAIRS = int(os.environ.get("ROUNDS", "5"))
PICTURE = [3, 224, 224]
# The work, samples in a batch, batches timed and a sample's shape; then the least ratio that we aim for.
CASES = {
    "ready tensors, 147 MiB a batch": (["ready", 256, 24, *PICTURE], 2.5),
    "ready tensors, 18 MiB a batch": (["ready", 32, 160, *PICTURE], None),
    "decoded JPEGs, 147 MiB a batch": (["jpeg", 256, 8, *PICTURE], None),
    "ready tensors, 64 KiB a batch": (["ready", 16, 3000, 1024], 1),
}


def batches_a_second(runtime, prefix, arguments):
    mounts = [
        {"type": "bind", "source": str(p), "destination": str(p), "options": ["rbind", "ro"]} for p in (prefix, HERE)
    ]
    options = ["-e", "AMD_VISIBLE_DEVICES=0", "-e", "ACCEL_SHM_HUGE_PAGES=yes"]
    options += ["--jq", f".mounts += {json.dumps(mounts)}"]
    if runtime == "runc":
        options += ["--jq", '(.mounts[] | select(.destination == "/dev/shm")).options = ["size=16g"]']
    with tempfile.TemporaryDirectory(dir="/run") as folder:
        job = [prefix / "bin/python", HERE / "loader_job.py", *map(str, arguments)]
        subprocess.run([HERE.parent / "rig/make-bundle", folder, *options, "--", *job], check=True)
        # conda's libraries need this one, which the rig's image lacks.
        libraries = next(Path(folder, "rootfs/usr/lib").glob("*/libc.so.6")).parent
        shutil.copy(Path("/usr/lib", libraries.name, "libutil.so.1"), libraries)
        return float(subprocess.check_output([runtime, "run", "--bundle", folder, "job"], stdin=subprocess.DEVNULL))


def main(prefix):
    runtimes = ["runc", "accel-container-runtime"]
    for name, (arguments, target) in CASES.items():
        ratios = []
        for _ in range(PAIRS):
            runtimes.reverse()
            speed = {runtime: batches_a_second(runtime, prefix, arguments) for runtime in runtimes}
            ratios.append(speed["accel-container-runtime"] / speed["runc"])
        verdict = "" if target is None else f"target {target}: {'met' if median(ratios) >= target else 'MISSED'}"
        if target is not None and min(ratios) < target < max(ratios):
            verdict += ", by less than the range"
        figure = f"{median(ratios):.2f}x the batches ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"{name:<36} {figure:<36} {verdict}".rstrip(), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
