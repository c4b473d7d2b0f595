# The manual's guides for one server, word for word. The devices are simulated.
# shellcheck disable=SC2016

load helpers
load ../rig/guide

teardown() { stop_sandbox; }

# The server has no sudo, and the test is root already. It also has no network, which Docker warns of.
on_server() {
  local -
  set -o pipefail
  in_docker_environment bash -c 'sudo() { "$@"; }; cd /root && eval "$0"' "$1" 2>&1 | sed '/^WARNING: IPv4 forwarding/d'
}

# start_new_server HOST: with the packages in dist/, and nothing of ours installed.
start_new_server() {
  start_sandbox --server --host "$1" --share "$BATS_RUN_TMPDIR"
  in_sandbox cp -r "$BUILD_DIR/packages" /root/dist
  docker_import debian
}

# follow_after_first_guide NAME HOST [PART]...
follow_after_first_guide() {
  start_new_server "$2"
  on_server 'dpkg -i dist/accel-container-toolkit_*.deb && accel-ctk configure docker --restart'
  follow_guide "$1" on_server "${@:3}"
}

@test "a first container" {
  start_new_server mixed
  tar -C "$SANDBOX/image-debian" -cf "$SANDBOX/image.tar" .
  podman import --quiet "$SANDBOX/image.tar" localhost/debian
  follow_guide first-container on_server
}

@test "replacing a vendor's toolkit" {
  start_new_server mixed
  on_server 'dpkg -i dist/accel-container-toolkit_*.deb'
  in_sandbox sed -i 's/^{/{"runtimes": {"nvidia": {"path": "nvidia-container-runtime"}}, /' /etc/docker/daemon.json
  write_in_sandbox /etc/nvidia-container-runtime/config.toml <<<'disable-require = true'
  follow_guide replace-a-toolkit on_server
}

@test "uninstalling" {
  start_new_server mixed
  on_server 'dpkg -i dist/*.deb && accel-ctk configure docker --set-as-default --restart &&
    docker run --detach --name job --stop-signal KILL debian sleep 3600'
  follow_guide uninstall on_server
}

@test "sharing a server" { follow_after_first_guide share-a-server h100-8 NVIDIA_VISIBLE_DEVICES={free:4,"7 debian true"}; }
@test "making a job faster" { follow_after_first_guide faster-jobs h100-8-rdma; }
@test "finding out why a container has no GPU" { follow_after_first_guide no-gpu mixed HABANA_VISIBLE_DEVICES=4; }

@test "images and builds, and that a base image's all takes no GPU" {
  follow_after_first_guide images-and-builds mixed
  on_server 'printf "FROM debian\nENV NVIDIA_VISIBLE_DEVICES=all\nRUN test ! -e /dev/nvidiactl\nARG ACCEL_VISIBLE_DEVICES=nvidia.com/gpu=1\nRUN nvidia-smi && test -e /dev/nvidia0\n" |
    docker build --network none -'
  tar -C "$SANDBOX/image-debian" -cf "$SANDBOX/image.tar" .
  podman import --quiet "$SANDBOX/image.tar" localhost/debian
  on_server 'accel-ctk configure podman && mkdir context && cd context &&
    printf "FROM localhost/debian\nARG NVIDIA_VISIBLE_DEVICES=free:1\nRUN nvidia-smi\n" >Containerfile &&
    podman build --network none '"${LIMITS[*]}"' --runtime=accel . &&
    printf "FROM localhost/debian\nRUN nvidia-smi\n" >Containerfile &&
    podman build --network none '"${LIMITS[*]}"' --device nvidia.com/gpu=0 .'
}
