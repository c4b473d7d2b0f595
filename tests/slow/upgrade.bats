# Upgrades from the earlier releases' own debs, under running containers. The devices are simulated.
# shellcheck disable=SC2016,SC2154

load ../server/helpers

# packages_of COMMIT: builds that release once, and prints where its packages are.
packages_of() {
  local source=$BATS_TEST_TMPDIR/source packages=$CACHE_DIR/packages-$1
  if [[ ! -d $packages ]]; then
    mkdir "$source"
    git -c safe.directory='*' -C "$REPO_DIR" archive "$1" | tar -C "$source" -x
    env -u ACCEL_BUILD_DIR "$source/scripts/package" "$BATS_TEST_TMPDIR/old" >&2 && mv "$BATS_TEST_TMPDIR/old" "$packages"
  fi
  echo "$packages"
}

start() { docker run --detach --name "$1" --cap-add MKNOD "${@:2}" debian sh -c 'trap exit TERM; sleep 3600 & wait'; }

start_one_on_each_route() {
  restart_docker
  docker_import debian
  start runtime --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=1
  start cdi --device nvidia.com/gpu=1
  start gpus --gpus device=1
}

setup_file() { "$REPO_DIR/scripts/package" "$BATS_FILE_TMPDIR/packages"; }
teardown() { stop_sandbox; }

@test "containers, CDI files and the registration of release 0.1.0 work after an upgrade" {
  local original name old
  old=$(packages_of 61a235c)
  start_sandbox --server --host mixed --share "$BATS_RUN_TMPDIR"
  original=$(in_sandbox cat /etc/docker/daemon.json)
  in_sandbox sh -ec 'dpkg -i "$0"/*.deb; accel-ctk configure docker; accel-ctk cdi generate --output-dir /etc/cdi; rm -rf /run/cdi
    printf "[shm]\nsize = \"1g\"\n" >/etc/accel-container-runtime/config.toml' "$old"
  assert_equal "$(in_sandbox accel-ctk --version)" "accel-ctk 0.1.0"
  start_one_on_each_route
  start gaudi --runtime habana -e HABANA_VISIBLE_DEVICES=1
  in_sandbox cp -r /etc/cdi /run/old-cdi

  in_sandbox sh -c 'dpkg -i --force-confold "$0"/*.deb' "$BATS_FILE_TMPDIR/packages"
  assert_equal "$(in_sandbox accel-ctk --version) $(in_sandbox accel-ctk config get shm.size)" "$("$BUILD_DIR/bin/accel-ctk" --version) 1g"
  assert_has_only_gpu_1 docker gpus
  for name in runtime cdi; do
    docker update --restart on-failure --pids-limit 500 "$name"
    assert_has_only_gpu_1 docker "$name"
  done
  assert_equal "$(docker exec gaudi sh -c 'echo $HABANA_VISIBLE_MODULES')" 4
  in_sandbox sh -c 'rm -f /run/cdi/*; cp /run/old-cdi/* /etc/cdi'
  start later --device nvidia.com/gpu=1
  assert_has_only_gpu_1 docker later
  docker restart runtime
  assert_has_only_gpu_1 docker runtime

  docker stop runtime cdi gpus gaudi later
  assert_prints_nothing docker ps --quiet
  docker rm runtime cdi gpus gaudi later
  in_sandbox accel-ctk configure docker --remove
  assert_equal "$(in_sandbox cat /etc/docker/daemon.json)" "$original"
}

@test "containers, records, CDI files, drop-ins and a committed image of release 0.2.0 work after an upgrade" {
  local name old
  old=$(packages_of ee043cc)
  start_sandbox --server --host mixed --share "$BATS_RUN_TMPDIR"
  in_sandbox sh -ec 'dpkg -i "$0"/*.deb; accel-ctk configure docker; accel-ctk configure podman; accel-ctk config set shm.size 1g
    accel-ctk cdi generate --output-dir /etc/cdi; rm -rf /run/cdi' "$old"
  assert_equal "$(in_sandbox accel-ctk --version)" "accel-ctk 0.2.0"
  start_one_on_each_route
  start free --runtime accel -e AMD_VISIBLE_DEVICES=free:1
  docker commit runtime committed

  in_sandbox sh -c 'dpkg -i "$0"/*.deb' "$BATS_FILE_TMPDIR/packages"
  assert_prints 1g in_sandbox accel-ctk config get shm.size
  assert_prints "cdi free gpus runtime" jq -r '[.containers[].name] | sort | join(" ")' < <(in_sandbox accel-ctk ps --json)
  assert_prints 1 docker run --rm --runtime accel -e AMD_VISIBLE_DEVICES=free:1 debian sh -c 'echo $AMD_VISIBLE_DEVICES'
  for name in runtime cdi gpus; do
    assert_has_only_gpu_1 docker "$name"
    docker restart "$name"
    assert_has_only_gpu_1 docker "$name"
  done
  docker run --rm --runtime accel committed nvidia-smi
  docker run --rm --gpus device=0 committed nvidia-smi
  in_sandbox sh -ec 'accel-ctk configure docker --restart; accel-ctk configure podman'
  docker stop runtime cdi gpus free
  assert_prints "No container holds a device." in_sandbox accel-ctk ps
}
