#!/usr/bin/env bats
# nvidia-ctk, nvidia-container-cli and amd-ctk, with the command lines of the vendors' guides.
# shellcheck disable=SC2016,SC2154 # The sandbox's shell expands; bats sets stderr.

load vendor-helpers

setup_file() {
  start_sandbox --host mixed
  link_vendor_commands
}
teardown_file() { stop_sandbox; }
teardown() {
  stop_sandbox
  SANDBOX=$BATS_FILE_TMPDIR/sandbox in_sandbox rm -rf /etc/{cdi,docker,containerd,crio,accel-container-runtime,nvidia-container-runtime} /run/cdi
}

call() { run --separate-stderr in_sandbox "$@"; }
setting() { in_sandbox accel-ctk config get "$1"; }
cdi_files() { in_sandbox sh -c 'echo $(ls /etc/cdi/* /run/cdi/* 2>/dev/null)'; }

@test "each program has the vendor's first line, and says whose it really is" {
  for command in 'nvidia-ctk --version' 'nvidia-container-cli -V' 'nvidia-container-cli --version' 'amd-ctk version'; do
    call sh -c "$command"
    assert_success
    assert_contains "$output" "Accel Container Toolkit"
    [[ ${lines[0]} =~ ^(NVIDIA\ Container\ Toolkit\ CLI\ version|cli-version:|Version:)\  ]] || fail "${lines[0]}"
  done
  call nvidia-cdi-hook --version
  assert_contains "$output" accel-container-hook
}

@test "a command or flag that is not imitated fails and names ours" {
  while read -r expected command; do
    run in_sandbox sh -c "$command"
    assert_equal "$command: $status" "$command: $expected"
    assert_contains "$output" accel-ctk
  done <<'CASES'
3 nvidia-ctk cdi transform root
1 nvidia-ctk runtime configure --runtime=podman
1 nvidia-ctk runtime configure --nvidia-runtime-name=mine
1 nvidia-ctk cdi generate --device-id=0
1 nvidia-ctk cdi generate --driver-root=/elsewhere
1 nvidia-ctk cdi generate --disable-hook=enable-cuda-compat
1 nvidia-container-cli configur
1 nvidia-container-cli info --xml
3 amd-ctk gpu-tracker enable
1 amd-ctk cdi list --xml
CASES
  assert_absent /etc/docker /etc/cdi
}

@test "runtime configure leaves a runtime named nvidia, for each engine" {
  write_in_sandbox /etc/docker/daemon.json <<<'{"runtimes": {"nvidia": {"path": "nvidia-container-runtime"}}}'
  call nvidia-ctk runtime configure --runtime=docker --set-as-default --cdi.enabled --dry-run
  assert_equal "$(jq -c '[."default-runtime", .features.cdi, .runtimes.nvidia.path]' <<<"$output")" \
    '["nvidia",true,"/usr/local/bin/accel-nvidia-container-runtime"]'
  refute_prints accel in_sandbox cat /etc/docker/daemon.json
  for engine in docker containerd crio; do
    call nvidia-ctk runtime configure --runtime "$engine" --nvidia-set-as-default
    assert_output ""
    assert_contains "$stderr" 'level=info msg="Wrote updated config to /etc/'"$engine"
    call accel-ctk configure "$engine"
    assert_output "Nothing to change."
  done
  assert_contains "$(in_sandbox cat /etc/containerd/config.toml)" 'default_runtime_name = "nvidia"'
}

@test "the rootless guide works for a user" {
  local home=$BATS_TEST_TMPDIR/home
  install -d -o 4242 "$home"
  call nvidia-ctk config --set nvidia-container-cli.no-cgroups --in-place
  assert_success
  assert_equal "$(setting hook.edit_cgroups)" true
  call setpriv --reuid 4242 --regid 4242 --clear-groups env HOME="$home" \
    nvidia-ctk runtime configure --runtime=docker --config="$home/.config/docker/daemon.json"
  assert_success
  assert_contains "$(jq -r .runtimes.nvidia.path "$home/.config/docker/daemon.json")" accel-nvidia-container-runtime
}

@test "a restriction takes effect although our own file says otherwise, and can be lifted again" {
  write_settings <<<'nvidia.unprivileged_variables = true'
  call nvidia-ctk config --in-place --set accept-nvidia-visible-devices-envvar-when-unprivileged=false \
    --set nvidia-container-runtime.runtimes=runc:crun --set nvidia-container-runtime.log-level=debug
  assert_success
  assert_nodes nvidia "" -e NVIDIA_VISIBLE_DEVICES=0
  call nvidia-ctk config
  assert_contains "$output" 'log-level = "debug"' 'when-unprivileged = false'
  call nvidia-ctk config -i --set accept-nvidia-visible-devices-envvar-when-unprivileged
  assert_nodes 'nvidiactl' nvidiactl -e NVIDIA_VISIBLE_DEVICES=0
}

@test "a restriction widens none of the administrator's lists, and counts where it equals NVIDIA's default" {
  write_settings <<<'nvidia = {extras = ["gds", "imex-creation"], driver_capabilities = ["utility"], volume_mount_requests = true, unmet_requirements = "ignore"}'
  call nvidia-ctk config -i --set features.disable-imex-channel-creation --set supported-driver-capabilities=compute,utility \
    --set accept-nvidia-visible-devices-as-volume-mounts=false --set disable-require=false
  assert_success
  assert_equal "$(for key in extras driver_capabilities volume_mount_requests unmet_requirements; do setting nvidia.$key; done | xargs)" \
    "gds utility false auto"
  in_sandbox nvidia-ctk config -i --set features.disable-imex-channel-creation=false
  assert_equal "$(setting nvidia.extras)" gds,imex-creation
}

@test "a restriction that would have no effect is refused, and nothing is written" {
  for arguments in '-i --set features.no-additional-gids-for-device-nodes' '-i --set no-such-key=1' \
    '-i --set nvidia-container-cli.supported-driver-capabilities=utility' '-i --set disable-require=perhaps' \
    '-i --set nvidia-container-cli.root=relative' '-i -c /etc/cdi/other.toml --set supported-driver-capabilities=utility'; do
    call sh -c "nvidia-ctk config $arguments"
    assert_equal "$arguments: $status" "$arguments: 1"
  done
  call nvidia-ctk config --set supported-driver-capabilities=utility
  assert_output 'supported-driver-capabilities = "utility"'
  assert_absent '/etc/*-container-runtime' /etc/cdi
}

@test "cdi generate prints YAML or JSON, and cdi list shows every vendor's names" {
  call nvidia-ctk cdi generate --format json
  assert_equal "$(jq -r .kind <<<"$output")" nvidia.com/gpu
  call nvidia-ctk cdi generate
  assert_contains "$output"$'\n' $'\nkind: nvidia.com/gpu\n' 'name: "0"' 'containerPath: /'
  in_sandbox accel-ctk cdi generate
  write_in_sandbox /etc/cdi/broken.yaml <<<'kind: [x'
  call nvidia-ctk cdi list
  assert_contains "$output" $'amd.com/gpu=all\n' $'intel.com/gaudi=0\n' $'nvidia.com/gpu=1\n'
  assert_contains "$stderr" "Found ${#lines[@]} CDI devices" broken.yaml
  assert_equal "$(in_sandbox accel-ctk cdi list 2>/dev/null)" "$output"
}

@test "writing nvidia.yaml never leaves two files that cancel each other" {
  in_sandbox accel-ctk cdi generate
  in_sandbox nvidia-ctk cdi generate --output=/var/run/cdi/nvidia.yaml
  in_sandbox accel-ctk cdi generate
  assert_equal "$(cdi_files)" "/run/cdi/accel-amd.json /run/cdi/accel-gaudi.json /run/cdi/nvidia.yaml"
  in_sandbox nvidia-ctk cdi generate --output=/var/run/cdi/nvidia.json
  assert_equal "$(cdi_files)" "/run/cdi/accel-amd.json /run/cdi/accel-gaudi.json /run/cdi/nvidia.json"

  in_sandbox sh -c 'rm /run/cdi/*; accel-ctk cdi generate; nvidia-ctk cdi generate >/run/cdi/nvidia.yaml'
  assert_equal "$(cdi_files)" "/run/cdi/accel-amd.json /run/cdi/accel-gaudi.json /run/cdi/nvidia.yaml"
  call nvidia-ctk cdi generate --output=/run/cdi/second.yaml
  assert_failure
  assert_contains "$stderr" "would cancel each other"
}

@test "nvidia.yaml is kept current, until somebody edits it" {
  in_sandbox nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml
  in_sandbox accel-ctk config set nvidia.display_nodes no
  refute_prints /dev/dri in_sandbox cat /etc/cdi/nvidia.yaml
  write_settings <<<'nvidia.exclude = ["0000:18:00.0"]'
  assert_contains "$(in_sandbox accel-ctk doctor || true)" "/etc/cdi/nvidia.yaml is stale"
  in_sandbox accel-ctk cdi generate --defer
  refute_prints /dev/dri in_sandbox cat /etc/cdi/nvidia.yaml
  in_sandbox sh -c 'echo "# Mine." >>/etc/cdi/nvidia.yaml; accel-ctk config unset nvidia.display_nodes; accel-ctk cdi generate --defer'
  assert_equal "$(in_sandbox tail -1 /etc/cdi/nvidia.yaml)" "# Mine."
}

@test "the system commands make the control nodes and the links, and no GPU's node" {
  start_sandbox --host h100-missing-nodes
  link_vendor_commands
  in_sandbox sh -c 'rm -f /dev/nvidia*; rm -rf /dev/char' 2>/dev/null || true
  in_sandbox nvidia-ctk system create-device-nodes --control-devices --dry-run
  in_sandbox test ! -e /dev/nvidiactl
  in_sandbox nvidia-ctk system create-device-nodes --control-devices
  assert_equal "$(in_sandbox stat -c '%a %t:%T' /dev/nvidiactl)" "666 c3:ff"
  in_sandbox test ! -e /dev/nvidia0
  for _ in first again; do in_sandbox nvidia-ctk system create-dev-char-symlinks --create-all; done
  assert_equal "$(in_sandbox readlink /dev/char/195:255 /dev/char/195:0 | xargs)" "/dev/nvidiactl /dev/nvidia0"
  call accel-ctk create-nodes
  assert_output "Nothing to change."
}

@test "nvidia-container-cli info and list, as bug reports, LXD and Singularity call them" {
  call nvidia-container-cli -k -d /dev/tty info
  assert_contains "$output" $'NVRM version:   580.95.05\nCUDA version:   13.0\n\nDevice Index:   0\nDevice Minor:   1\n'
  call nvidia-container-cli info --csv
  assert_equal "${lines[*]:0:3}" "NVRM version,CUDA version 580.95.05,13.0 Device Index,Device Minor,Model,Brand,GPU UUID,Bus Location,Architecture"
  [[ ${lines[3]} =~ ^0,1,NVIDIA\ H100[^,]*,Nvidia,GPU-[-0-9a-f]+,00000000:[0-9a-f]{2}:00.0,9.0$ ]] || fail "${lines[3]}"
  call nvidia-container-cli list --binaries --libraries
  assert_contains "$output" $'/usr/bin/nvidia-smi\n' /libcuda.so.580.95.05
  refute_contains "$output" /dev/
  call nvidia-container-cli list --ipcs
  assert_contains "$output" nvidia-persistenced/socket
  call nvidia-container-cli list
  assert_equal "${lines[0]}" /dev/nvidiactl
  assert_contains "${lines[-1]}" /firmware/
  call nvidia-container-cli list -d 0 -d 1
  assert_equal "${lines[*]: -2}" "/dev/nvidia1 /dev/nvidia0"
  call nvidia-container-cli list --compat32
  assert_output ""
  call nvidia-container-cli list --compat32 --libraries
  assert_contains "$output" /i386-linux-gnu/libcuda.so
  call nvidia-container-cli list -d 9
  assert_contains "$stderr" "nvidia-container-cli: device error: "
}

@test "without an NVIDIA driver, info fails as LXD expects" {
  start_sandbox --host gaudi2-8
  link_vendor_commands
  call nvidia-container-cli info --csv
  assert_equal "$status $output" "1 "
  assert_contains "$stderr" "nvidia-container-cli: initialization error: "
}

@test "amd-ctk follows AMD's guide" {
  call amd-ctk runtime configure --amd-set-as-default
  assert_output $'Updated the config file: /etc/docker/daemon.json\nPlease restart docker daemon'
  assert_equal "$(in_sandbox jq -c '[."default-runtime", .features.cdi]' /etc/docker/daemon.json)" '["amd",true]'
  call amd-ctk runtime configure --remove
  assert_equal "$(in_sandbox jq -c '[."default-runtime", (.runtimes | keys)]' /etc/docker/daemon.json)" '[null,["accel","habana","nvidia"]]'
  call amd-ctk cdi generate
  assert_output "Generated CDI spec: /etc/cdi/amd.json"
  call amd-ctk cdi list
  assert_equal "${lines[*]:0:3}" "Found 2 AMD GPU devices amd.com/gpu=all amd.com/gpu=0"
  call amd-ctk gpu list
  [[ ${lines[4]} =~ ^0\ {9}0x[0-9A-Fa-f]+\ +/dev/dri/renderD ]] || fail "${lines[4]}"
  call amd-ctk gpu-tracker release 3f2a9c81
  assert_output ""
}
