# The CDI units, and containerd 2, under a live systemd.
# shellcheck disable=SC2016,SC2154

load helpers

setup() { start_server; }
teardown() { stop_sandbox; }

cdi_files_are() { [[ $(in_sandbox ls -A /run/cdi | xargs) == "$*" ]]; }

@test "our unit writes no kind that another tool's file defines, whichever comes first" {
  local folder
  in_sandbox mkdir -p /etc/cdi
  write_in_sandbox /run/cdi/nvidia.yaml <<<$'cdiVersion: 0.5.0\nkind: nvidia.com/gpu'
  systemctl restart accel-cdi-refresh
  wait_until 30 cdi_files_are accel-amd.json accel-gaudi.json nvidia.yaml
  in_sandbox rm /run/cdi/nvidia.yaml
  wait_until 30 cdi_files_are accel-{amd,gaudi,nvidia}.json
  for folder in /run/cdi /etc/cdi; do
    wait_until 30 in_sandbox sh -c '! systemctl is-active accel-cdi-refresh | grep -q activating'
    # The file arrives whole, because systemd does not watch the folder while the service runs.
    write_in_sandbox $folder.new <<<'{"kind": "amd.com/gpu"}'
    in_sandbox mv $folder.new $folder/amd.json
    wait_until 30 in_sandbox test ! -e /run/cdi/accel-amd.json
    wait_until 30 in_sandbox sh -c '! systemctl is-active accel-cdi-refresh | grep -q activating'
    in_sandbox rm $folder/amd.json
    wait_until 30 cdi_files_are accel-{amd,gaudi,nvidia}.json
  done
}

@test "a storm of restarts, as a loading driver causes, leaves whole files and no failure" {
  in_sandbox sh -c 'for n in $(seq 40); do systemctl --no-block restart accel-cdi-refresh; done; systemctl start accel-cdi-refresh'
  wait_until 30 cdi_files_are accel-{amd,gaudi,nvidia}.json
  refute_prints "Failed with result" in_sandbox journalctl -u accel-cdi-refresh
  assert_equal "$(systemctl is-active accel-cdi-refresh.path)" active
}

@test "installation writes the CDI files, and makes the folder of the records" {
  cdi_files_are accel-{amd,gaudi,nvidia}.json
  assert_prints $'755\n1777' in_sandbox stat -c %a {/run,/dev/shm}/accel-container-runtime
}

@test "at boot the engines wait for the files" {
  systemctl daemon-reload
  assert_contains "$(systemctl show -P Wants multi-user.target)" accel-cdi-refresh.service
  assert_contains "$(systemctl show -P After docker.service)" accel-cdi-refresh.service
}

@test "containerd 2 loads our runtimes, and its restart stops no container" {
  docker_import debian
  docker run --detach --name bystander debian sleep 3600
  in_sandbox containerd config default | sed 's/SystemdCgroup = false/SystemdCgroup = true/' >"$BATS_TEST_TMPDIR/config.toml"
  write_in_sandbox /etc/containerd/config.toml <"$BATS_TEST_TMPDIR/config.toml"
  in_sandbox accel-ctk configure containerd --restart
  assert_equal "$(in_sandbox containerd config dump | grep -c 'BinaryName = ./usr/bin/accel-.*runtime')" 4
  wait_until 60 docker exec bystander true
}

@test "where a boot rewrites containerd's file, as on EKS, its unit registers us again, until we are removed" {
  registered() { in_sandbox containerd config dump | grep -c 'BinaryName = ./usr/bin/accel-.*runtime' || true; }
  rewrite() { in_sandbox containerd config default | write_in_sandbox /etc/containerd/config.toml; }
  rewrite
  in_sandbox accel-ctk configure containerd --distribution eks --restart
  rewrite
  systemctl restart containerd
  assert_equal "$(registered)" 4
  in_sandbox accel-ctk configure containerd --remove --restart
  assert_equal "$(registered)" 0
}
