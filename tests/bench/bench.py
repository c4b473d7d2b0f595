"""Measures one group of rows inside a sandbox. scripts/bench runs it; docs/performance.md has the method."""

import base64
import json
import math
import os
import random
import select
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

RIG = Path(__file__).resolve().parents[1] / "rig"
DOCKERS_SPEC = RIG.parent / "e2e/specs/docker-default.json"
WORK = Path("/run/bench")
OURS = "/usr/local/bin/accel-container-runtime"
# As systemd starts an engine, so that the search for runc does not depend on the caller's shell.
os.environ["PATH"] = f"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:{os.environ['PATH']}"
RUNC = shutil.which("runc")
ROUNDS = int(os.environ.get("ROUNDS", "500"))
# With this PATH, any wrapper finds a runc that only exits, and so is measured alone.
WRAPPER_ALONE = {**os.environ, "PATH": f"{WORK}/idle:{os.environ['PATH']}"}


def run(*command):
    subprocess.run([str(word) for word in command], check=True)


def stopwatch(command, env=None):
    """Nanoseconds and peak KiB, or None if the command failed."""
    result = subprocess.run([WORK / "stopwatch", *command], env=env, capture_output=True, text=True, check=False)
    return None if result.returncode else tuple(map(int, result.stdout.split()))


def build_tools():
    here = Path(__file__).parent
    (WORK / "idle").mkdir(parents=True)
    static = ["cc", "-O2", "-static", "-D_GNU_SOURCE", "-o"]
    run(*static, WORK / "stopwatch", here / "stopwatch.c")
    run(*static, WORK / "idle/runc", here / "only_exec.c")
    run(*static, WORK / "only-exec", f'-DNEXT="{WORK}/idle/runc"', here / "only_exec.c")


def docker_spec(*variables):
    """As a real Docker wrote it, but for the hook that calls the daemon."""
    spec = json.loads(DOCKERS_SPEC.read_text())
    del spec["hooks"]
    spec["root"]["path"] = f"{WORK}/root"
    spec["process"]["args"] = ["/bin/true"]
    spec["process"]["env"] = ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", *variables]
    return spec


def fresh_bundle(spec):
    bundle = WORK / "bundle"
    shutil.rmtree(bundle, ignore_errors=True)
    bundle.mkdir()
    (bundle / "config.json").write_text(json.dumps(spec, separators=(",", ":")))
    return bundle


def edit_only(runtime, spec):
    return stopwatch([runtime, "create", "--bundle", fresh_bundle(spec), "job"], WRAPPER_ALONE)


def edited_spec():
    return json.loads((WORK / "bundle/config.json").read_text())


def delete_container(runtime):
    """`runc delete --force` would sleep for twice as long as a whole `create` takes."""
    process = os.pidfd_open(json.loads(subprocess.check_output([RUNC, "state", "job"]))["pid"])
    signal.pidfd_send_signal(process, signal.SIGKILL)
    select.select([process], [], [])
    os.close(process)
    run(runtime, "delete", "job")


def create(runtime, spec, image):
    """One `create` as an engine asks for it: a new bundle, and a new layer over the image."""
    layer = WORK / "layer"
    for directory in (layer / "upper", layer / "work", WORK / "root"):
        directory.mkdir(parents=True, exist_ok=True)
    options = f"lowerdir={image},upperdir={layer}/upper,workdir={layer}/work"
    run("mount", "-t", "overlay", "-o", options, "overlay", WORK / "root")
    result = stopwatch([runtime, "create", "--bundle", fresh_bundle(spec), "job"])
    if result is None:
        sys.exit(f"bench: {runtime} failed to create a container")
    delete_container(runtime)
    run("umount", WORK / "root")
    shutil.rmtree(layer)
    return result


def make_image(libraries):
    image = WORK / f"image-{libraries}"
    if image.exists():
        return image
    run(RIG / "make-image", "debian", image, "--libraries", libraries)
    # Docker makes both ends of its binds, such as /etc/hosts, before it calls the runtime.
    for mount in docker_spec()["mounts"]:
        if mount["type"] == "bind":
            for file in (Path(mount["source"]), Path(f"{image}{mount['destination']}")):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()
    return image


def interleave(trials, rounds):
    """Runs every trial once a round, in a new order each time, and returns each one's results."""
    results = {name: [] for name in trials}
    for _ in range(rounds + 1):
        for name in random.sample(list(trials), len(trials)):
            results[name].append(trials[name]())
    return {name: samples[1:] for name, samples in results.items()}  # The first round warms the caches.


def paired(samples, baseline, compare=lambda a, b: a / b):
    return median(compare(sample[0], base[0]) for sample, base in zip(samples, baseline, strict=True))


def margin(samples, baseline):
    """Half the width of the 95% confidence interval of the median ratio, from its order statistics."""
    ratios = sorted(sample[0] / base[0] for sample, base in zip(samples, baseline, strict=True))
    if len(ratios) < 6:  # Even their whole range is less sure than that.
        return math.inf
    rank = max(int(len(ratios) / 2 - 0.98 * len(ratios) ** 0.5), 0)
    return (ratios[-1 - rank] - ratios[rank]) / 2


def report(work, figure, target=None, value=None, doubt=0):
    verdict = "" if target is None else f"target {target:g}: {'met' if value <= target else 'MISSED'}"
    if verdict and abs(value - target) < doubt:
        verdict += ", by less than the interval"
    print(f"{work:<58} {figure:<36} {verdict}".rstrip(), flush=True)


def report_ratios(work, results, target):
    baseline = results.pop("baseline")
    for runtime, samples in results.items():
        name = work if runtime == OURS else f"  {Path(runtime).name}"
        if None in samples:
            sys.exit(f"bench: {runtime} failed at: {work}")
        ratio, doubt = paired(samples, baseline), margin(samples, baseline)
        milliseconds = median(base[0] for base in baseline) / 1e6
        figure = f"{ratio:.3f}x (+-{doubt:.3f}) of {milliseconds:.2f} ms"
        report(name, figure, target if runtime == OURS else None, ratio, doubt)


def pass_through(runtimes):
    trials = {r: lambda r=r: stopwatch([r, "state", "job"], WRAPPER_ALONE) for r in runtimes}
    trials["baseline"] = lambda: stopwatch([WORK / "only-exec", "state", "job"], WRAPPER_ALONE)
    report_ratios("pass-through verb", interleave(trials, ROUNDS * 10), 1.5)


def create_row(work, variable, target, runtimes):
    spec = docker_spec(variable)
    image = make_image(500)
    peaks = {}
    for runtime in reversed(runtimes):
        samples = [edit_only(runtime, spec) for _ in range(5)]
        # Another vendor's runtime leaves this request alone, and has no place in the row.
        if None not in samples and edited_spec()["linux"].get("devices"):
            peaks[runtime] = max(kib for _, kib in samples) / 1024
    listed = docker_spec(variable)
    listed["linux"]["devices"] = edited_spec()["linux"]["devices"]
    listed["linux"]["resources"]["devices"] = edited_spec()["linux"]["resources"]["devices"]

    trials = {r: lambda r=r: create(r, spec, image) for r in runtimes if r in peaks}
    trials["baseline"] = lambda: create(RUNC, listed, image)
    report_ratios(f"create, {work}", interleave(trials, ROUNDS), target)
    for runtime, mib in reversed(peaks.items()):
        report(f"  peak memory, {Path(runtime).name}", f"{mib:.2f} MiB", 4 if runtime == OURS else None, mib)


def many_records(runtimes):
    """One real container's record and state, copied 500 times. They all hold cards 0 to 3."""
    image = make_image(500)
    spec = docker_spec("HABANA_VISIBLE_DEVICES=0-3")
    spec["root"]["path"], spec["process"]["args"] = str(image), ["sleep", "9999"]
    spec["linux"]["cgroupsPath"] = "/holder"
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.run([OURS, "run", "--detach", "--bundle", fresh_bundle(spec), "holder"], check=True, **quiet)
    for file in list(Path("/run/accel-container-runtime").rglob("*holder@*")):
        for n in range(499):
            shutil.copy(file, file.with_name(file.name.replace("holder@", f"holder{n}@")))
    create_row("4 named Gaudi beside 500 records", "HABANA_VISIBLE_DEVICES=4-7", 1.12, runtimes)
    ps = ["/usr/local/bin/accel-ctk", "ps"]
    report("accel-ctk ps, 500 records", f"{median(stopwatch(ps)[0] for _ in range(9)) / 1e6:.0f} ms")


def kubelet_entry(pod):
    def field(number, payload):
        return bytes([number << 3 | 2, len(payload)]) + payload

    card = pod % 8
    answer = field(1, field(1, b"HABANA_VISIBLE_DEVICES") + field(2, b"%d" % card))
    answer += field(1, field(1, b"HL_VISIBLE_DEVICES") + field(2, b"/dev/accel/accel%d" % card))
    for node in (b"/dev/accel/accel%d" % card, b"/dev/accel/accel_controlD%d" % card):
        answer += field(3, field(1, node) + field(2, node) + field(3, b"rw"))
    return {
        "PodUID": f"{pod:08x}-5801-440e-9d5d-134a7b01052c",
        "ContainerName": "job",
        "ResourceName": "habana.ai/gaudi",
        "DeviceIDs": {"-1": [f"AM{pod:08}"]},
        "AllocResp": base64.b64encode(answer).decode(),
    }


def kubernetes_policy():
    entries = [kubelet_entry(pod) for pod in range(250)]
    registered = {"habana.ai/gaudi": [entry["DeviceIDs"]["-1"][0] for entry in entries]}
    record = Path("/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint")
    record.parent.mkdir(parents=True)
    data = {"Data": {"PodDeviceEntries": entries, "RegisteredDevices": registered}, "Checksum": 1}
    record.write_text(json.dumps(data, separators=(",", ":")))

    plain, pod = docker_spec("HABANA_VISIBLE_DEVICES=1"), docker_spec("HABANA_VISIBLE_DEVICES=1")
    names = {"container-type": "container", "container-name": "job", "sandbox-uid": entries[249]["PodUID"]}
    pod["annotations"] = {f"io.kubernetes.cri.{name}": value for name, value in names.items()}
    edit_only(OURS, pod)
    if not edited_spec()["linux"].get("devices"):
        sys.exit("bench: the pod did not get its card")
    results = interleave({"pod": lambda: edit_only(OURS, pod), "plain": lambda: edit_only(OURS, plain)}, ROUNDS * 3)
    added = paired(results["pod"], results["plain"], lambda a, b: a - b) / 1e6
    report("Kubernetes policy, 250 pods in kubelet's record", f"+{added:.2f} ms", 5, added)


def report_growth(what, small, large):
    results = interleave({"small": small, "large": large}, max(ROUNDS // 10, 3))
    factor = paired(results["large"], results["small"])
    memory = median(r[1] for r in results["large"]) / median(r[1] for r in results["small"])
    report(f"ten times the {what}", f"{factor:.1f}x the time, {memory:.1f}x the memory", 10, max(factor, memory))


def growth():
    def spec_with(what, count):
        spec = docker_spec("NVIDIA_VISIBLE_DEVICES=all")
        if what == "variables":
            spec["process"]["env"] += [f"NAME_{n}=value" for n in range(count)]
        elif what == "mounts":
            spec["mounts"] += [{"destination": f"/m/{n}", "type": "bind", "source": "/tmp"} for n in range(count)]
        elif what == "listed devices":
            numbers = [{"type": "c", "major": 240, "minor": n} for n in range(count)]
            spec["linux"]["devices"] = [{"path": f"/dev/x{n['minor']}", **n} for n in numbers]
            spec["linux"]["resources"]["devices"] += [{"allow": True, "access": "rwm", **n} for n in numbers]
        else:
            spec["annotations"] = {f"example.org/{n}": "value" for n in range(count)}
        return spec

    for what in ("listed devices", "variables", "mounts", "annotations"):
        small, large = spec_with(what, 500), spec_with(what, 5000)
        report_growth(what, lambda s=small: edit_only(OURS, s), lambda s=large: edit_only(OURS, s))
    spec = docker_spec("NVIDIA_VISIBLE_DEVICES=all")
    few, many = make_image(500), make_image(5000)
    report_growth("image libraries", lambda: create(OURS, spec, few), lambda: create(OURS, spec, many))


def queue():
    """64 jobs of two seconds on 8 GPUs. By hand, each GPU has a loop that runs 8 of them."""
    image = make_image(0)

    def job(number, request):
        spec = docker_spec(f"AMD_VISIBLE_DEVICES={request}")
        spec["root"]["path"], spec["process"]["args"] = str(image), ["sleep", "2"]
        spec["linux"]["cgroupsPath"] = f"/job{number}"
        bundle = WORK / f"job{number}"
        shutil.rmtree(bundle, ignore_errors=True)
        bundle.mkdir()
        (bundle / "config.json").write_text(json.dumps(spec))
        return f"{OURS} run --bundle {bundle} job{number}"

    def all_at_once(commands):
        start = time.monotonic()
        processes = [subprocess.Popen(["sh", "-c", command], stdin=subprocess.DEVNULL) for command in commands]
        statuses = [process.wait() for process in processes]
        if any(statuses):
            sys.exit("bench: a job failed")
        return (time.monotonic() - start,)

    trials = {
        "pinned": lambda: all_at_once([" && ".join(job(8 * gpu + n, gpu) for n in range(8)) for gpu in range(8)]),
        "queued": lambda: all_at_once([f"accel-ctk wait free:1 -- {job(n, 'free:1')}" for n in range(64)]),
    }
    results = interleave(trials, max(ROUNDS // 150, 1))
    ratio = paired(results["queued"], results["pinned"])
    seconds = median(result[0] for result in results["pinned"])
    report("64 jobs of 2 s through the queue, on 8 GPUs", f"{ratio:.3f}x of {seconds:.1f} s", 1.15, ratio)


def main(group, *others):
    runtimes = [OURS, *others]
    build_tools()
    {
        "pass-through": lambda: pass_through(runtimes),
        "gaudi": lambda: create_row("8 Gaudi", "HABANA_VISIBLE_DEVICES=all", 1.12, runtimes),
        "ports": lambda: create_row("8 Gaudi with 24 scale-out ports", "HABANA_VISIBLE_DEVICES=all", 1.40, runtimes),
        "amd": lambda: create_row("8 AMD", "AMD_VISIBLE_DEVICES=all", 1.12, runtimes),
        "partitions": lambda: create_row("63 AMD partitions", "AMD_VISIBLE_DEVICES=all", 1.16, runtimes),
        "nvidia": lambda: create_row("8 NVIDIA, every library", "NVIDIA_VISIBLE_DEVICES=all", 1.40, runtimes),
        "records": lambda: many_records(runtimes),
        "kubernetes": kubernetes_policy,
        "growth": growth,
        "queue": queue,
    }[group]()


if __name__ == "__main__":
    main(*sys.argv[1:])
