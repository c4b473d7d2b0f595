"""Compiles stand-in libraries and tools, once each, into the build folder."""

import hashlib
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

RIG = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("ACCEL_BUILD_DIR", RIG.parent.parent / "build"), "rig", "stand-ins")
# Without these two, the result would need a newer C library than the oldest test image has.
COMMON = ["-Os", "-s", "-Wall", "-Wextra", "-Werror", "-fno-stack-protector", "-U_FORTIFY_SOURCE"]


def library(entry):
    name = os.path.basename(entry["library"])
    soname, bits = entry.get("soname", name), entry.get("bits", 64)
    version = entry.get("version", re.sub(r"^.*?\.so\.?", "", name))
    flags = ["-shared", "-fPIC", f"-DVERSION={json.dumps(version)}"]
    flags += [f"-Wl,-soname,{soname}"] if soname else []
    flags += [f"-DCUDA_VERSION={entry['cuda']}"] if "cuda" in entry else []
    if soname == "libnvidia-ml.so.1" and bits == 64:
        return _compile(["library.c", "nvml.c", "gpu_file.c"], flags + _linking(entry, with_libc=True))
    # Needing no C library, it loads in every image and builds for 32 bits with no multilib compiler.
    flags += ["-nostdlib"] + (["-m32"] if bits == 32 else [])
    return _compile(["library.c"], flags + _linking(entry, with_libc=False))


def tool(entry):
    name = json.dumps(os.path.basename(entry["tool"]))
    flags = ["-nostartfiles", "-Wl,-e,start", f"-DNAME={name}"]
    return _compile(["tool.c"], flags + _linking(entry, with_libc=True))


def kernel_driver(vendor):
    """The library that answers a vendor's ioctls when it is preloaded."""
    parts = sorted(f"drivers/{path.name}" for path in (RIG / "src/drivers").glob(f"{vendor}*.c"))
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{RIG}/src/drivers"]
    return _compile(["drivers/intercept.c", "gpu_file.c", *parts], flags)


def _linking(entry, with_libc):
    """Flags that record each needed SONAME, by linking against an empty library of that name."""
    needed = [name for name in entry.get("needed", []) if not (with_libc and name == "libc.so.6")]
    stubs = [str(library({"library": name, "bits": entry.get("bits", 64)})) for name in needed]
    runpath = [f"-Wl,--enable-new-dtags,-rpath,{entry['runpath']}"] if "runpath" in entry else []
    return ["-Wl,--no-as-needed", *stubs, *runpath]


def _compile(sources, flags):
    paths = [RIG / "src" / source for source in sources]
    read = paths + sorted((RIG / "src").rglob("*.h"))
    key = repr(COMMON + flags).encode() + b"".join(path.read_bytes() for path in read)
    result = CACHE / hashlib.sha256(key).hexdigest()[:24]
    if not result.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            subprocess.run(["cc", *COMMON, "-o", f"{folder}/out", *paths, *flags], check=True)
            os.replace(f"{folder}/out", result)
    return result
