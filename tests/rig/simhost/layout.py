"""Creates a host's entries: one function for each kind."""

import glob
import os
import shutil
import stat
import subprocess
from pathlib import Path

from . import standins
from .hostfile import HostError

PROC_COVERS = Path("/run/rig/proc-covers")
CPUS = Path("/sys/devices/system/cpu")
PRIVATE_MOUNTS = ("/", "/dev", "/proc/driver", "/run", "/sys", "/sys/kernel/mm/hugepages", "/var/lib")
REAL_DRIVER_FILES = (
    "/usr/lib*/*/libcuda.so* /usr/lib*/*/libnvidia-* /usr/lib*/*/lib*_nvidia.so* /usr/bin/nvidia-smi"
    " /usr/lib/habanalabs /usr/bin/hl-smi /etc/habanalabs /opt/rocm /usr/bin/rocminfo"
)


def require_sandbox():
    if not os.path.ismount("/run/rig/sys") or not os.path.ismount("/sys/class/net"):
        raise HostError("a host can only be laid out inside `sandbox --host`")


def hide_real_drivers():
    for pattern in REAL_DRIVER_FILES.split():
        for path in glob.glob(pattern):
            _remove({"remove": path})


def lay_out(entries):
    for entry in entries:
        kinds = KINDS.keys() & entry.keys()
        if len(kinds) != 1:
            raise HostError(f"an entry must have exactly one of {', '.join(KINDS)}: {entry}")
        try:
            KINDS[kinds.pop()](entry)
        except KeyError as error:
            raise HostError(f"{error} is missing from {entry}") from error
    # -X, because the links beside the libraries are part of the host's data.
    subprocess.run(["ldconfig", "-X"], check=True)


def _private(name):
    """The path, provided that changing it cannot reach the machine: a host file may be a stranger's."""
    path = Path(os.path.realpath(os.path.dirname(name)), os.path.basename(name))
    existing = next(parent for parent in path.parents if parent.exists())
    private = {os.stat(top).st_dev for top in PRIVATE_MOUNTS if os.path.exists(top)}
    if path.is_relative_to(CPUS):
        _cover_cpus()
        existing = next(parent for parent in path.parents if parent.exists())
        private.add(CPUS.stat().st_dev)
    if not os.path.isabs(name) or path.name in ("", ".", "..") or existing.stat().st_dev not in private:
        raise HostError(f"{name} is not in the sandbox's private filesystems")
    return path


def _cover_cpus():
    """Containers run on the machine's CPUs, so the lists of those stay true."""
    if os.path.ismount(CPUS):
        return
    lists = {name: (CPUS / name).read_bytes() for name in ("online", "possible", "present")}
    subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", CPUS], check=True)
    for name, content in lists.items():
        (CPUS / name).write_bytes(content)


def _vacant(name):
    path = _private(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return path


def _set_access(path, entry, default_mode):
    os.chown(path, entry.get("uid", 0), entry.get("gid", 0))
    os.chmod(path, int(entry.get("mode", default_mode), 8))


def _file(entry):
    name = entry["file"]
    text = "".join(f"{line}\n" for line in entry["lines"]) if "lines" in entry else entry.get("content", "")
    if entry.get("append") and os.path.exists(name):
        text = Path(name).read_text(encoding="utf-8") + text
    if name.startswith("/proc/") and not name.startswith("/proc/driver/"):
        _cover_proc_file(name, text)
        return
    path = _vacant(name)
    path.write_text(text, encoding="utf-8")
    _set_access(path, entry, "0644")


def _cover_proc_file(name, text):
    cover = PROC_COVERS / name.replace("/", "_")
    covered = cover.exists()
    PROC_COVERS.mkdir(exist_ok=True)
    cover.write_text(text, encoding="utf-8")
    if not covered:
        subprocess.run(["mount", "--bind", cover, name], check=True)


def _directory(entry):
    path = _private(entry["directory"] + "/entry").parent
    path.mkdir(parents=True, exist_ok=True)
    _set_access(path, entry, "0755")


def _link(entry):
    path, target = _vacant(entry["link"]), entry["target"]
    if path.is_relative_to("/sys") and os.path.isabs(target):
        target = os.path.relpath(target, path.parent)  # As the kernel writes them.
    path.symlink_to(target)


def _node(entry):
    path = _vacant(entry["node"])
    os.mknod(path, stat.S_IFCHR, os.makedev(entry["major"], entry["minor"]))
    _set_access(path, entry, "0666")


def _socket(entry):
    path = _vacant(entry["socket"])
    os.mknod(path, stat.S_IFSOCK)
    _set_access(path, entry, "0777")


def _library(entry):
    shutil.copy(standins.library(entry), _vacant(entry["library"]))


def _tool(entry):
    shutil.copy(standins.tool(entry), _vacant(entry["tool"]))


def _kernel_driver(entry):
    shutil.copy(standins.kernel_driver(entry["vendor"]), _vacant(entry["kernel_driver"]))
    _file({"file": "/etc/ld.so.preload", "lines": [entry["kernel_driver"]], "append": True})


def _port(entry):
    name, peer = entry["port"], entry["peer"]
    commands = [f"link add {name} address {entry['mac']} mtu {entry.get('mtu', 1500)} type veth peer {peer}"]
    commands += [f"link set {peer} mtu {entry.get('mtu', 1500)} up"]
    commands += [f"address add {address} dev {name}" for address in entry.get("addresses", [])]
    if entry.get("up", True):
        commands += [f"link set {name} up"]
        commands += [f"route append {route} dev {name}" for route in entry.get("routes", [])]
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands) + "\n", text=True, check=True)


def _remove(entry):
    path = _private(entry["remove"])
    if path.is_dir() and not path.is_symlink():
        # Not shutil.rmtree, which would cross into a shared folder mounted below.
        subprocess.run(["find", path, "-xdev", "-delete"], check=True)
    else:
        path.unlink()


KINDS = {
    "file": _file,
    "directory": _directory,
    "link": _link,
    "node": _node,
    "socket": _socket,
    "library": _library,
    "tool": _tool,
    "kernel_driver": _kernel_driver,
    "port": _port,
    "remove": _remove,
}
