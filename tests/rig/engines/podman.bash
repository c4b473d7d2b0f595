# Real Podman in the sandbox: `load ../rig/engines/podman`, after ../rig/helpers.

PODMAN_UID=4321

# Writes Podman's packaged defaults, so that /etc/containers is the test's, and adds the user alice.
set_up_podman() {
  in_sandbox rm -rf /etc/containers/{containers.conf{,.d},storage.conf,oci} /usr/share/containers/oci /etc/cdi
  write_in_sandbox /usr/share/containers/containers.conf <<'TOML'
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
log_driver = "k8s-file"
netns = "none"
pids_limit = 0

[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
TOML
  # Her home is not on the sandbox's root, because an overlay cannot hold another.
  in_sandbox useradd --uid "$PODMAN_UID" --user-group --no-log-init --create-home --home-dir /var/lib/alice alice
  in_sandbox tee /etc/subuid /etc/subgid <<<"alice:200000:65536" >/dev/null
  in_sandbox install -d -m 700 -o alice -g alice "/run/user/$PODMAN_UID"
}

# as_podman_user CMD...: as root, or as alice if ROOTLESS is set.
as_podman_user() {
  if [[ -z ${ROOTLESS-} ]]; then
    in_sandbox env -i PATH="$PATH" HOME=/root "$@"
  else
    in_sandbox setpriv --reuid alice --regid alice --init-groups env -i --chdir=/ \
      PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/var/lib/alice XDG_RUNTIME_DIR="/run/user/$PODMAN_UID" "$@"
  fi
}

podman() { as_podman_user podman "$@"; }

# podman_import KIND [NAME [IMPORT_OPTION...]]: one of make-image's kinds, by default under that name.
podman_import() {
  local tree=$SANDBOX/image-$1
  [[ -d $tree ]] || make_image "$1" "$tree"
  tar -C "$tree" -cf "$tree.tar" .
  # The first rootless command leaves a process behind, which must not hold the descriptor that bats waits on.
  podman import --quiet "${@:3}" "$tree.tar" "localhost/${2:-$1}" >/dev/null 3>&-
}
