# An upgrade from release 0.1.0's own deb, under running containers. The devices are simulated.
# shellcheck disable=SC2016,SC2154

load ../server/helpers

RELEASE=61a235c

setup_file() {
  local source=$BATS_FILE_TMPDIR/source
  [[ ! -d $CACHE_DIR/packages-$RELEASE ]] || return 0
  mkdir "$source"
  git -c safe.directory='*' -C "$REPO_DIR" archive $RELEASE | tar -C "$source" -x
  env -u ACCEL_BUILD_DIR "$source/scripts/package" "$BATS_FILE_TMPDIR/packages"
  mv "$BATS_FILE_TMPDIR/packages" "$CACHE_DIR/packages-$RELEASE"
}

teardown() { stop_sandbox; }

@test "containers, CDI files and the registration of release 0.1.0 work after an upgrade" {
  local original name
  "$REPO_DIR/scripts/package" "$BATS_TEST_TMPDIR/packages"
  start_sandbox --server --host mixed --share "$BATS_RUN_TMPDIR"
  original=$(in_sandbox cat /etc/docker/daemon.json)
  in_sandbox sh -ec 'dpkg -i "$0"/*.deb; accel-ctk configure docker; accel-ctk cdi generate --output-dir /etc/cdi; rm -rf /run/cdi
    printf "[shm]\nsize = \"1g\"\n" >/etc/accel-container-runtime/config.toml' "$CACHE_DIR/packages-$RELEASE"
  assert_equal "$(in_sandbox accel-ctk --version)" "accel-ctk 0.1.0"
  restart_docker
  docker_import debian
  start() { docker run --detach --name "$1" --cap-add MKNOD "${@:2}" debian sh -c 'trap exit TERM; sleep 3600 & wait'; }
  start runtime --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=1
  start cdi --device nvidia.com/gpu=1
  start gpus --gpus device=1
  start gaudi --runtime habana -e HABANA_VISIBLE_DEVICES=1
  in_sandbox cp -r /etc/cdi /run/old-cdi

  in_sandbox sh -c 'dpkg -i --force-confold "$0"/*.deb' "$BATS_TEST_TMPDIR/packages"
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
  in_sandbox accel-ctk configure docker --remove
  assert_equal "$(in_sandbox cat /etc/docker/daemon.json)" "$original"
}
