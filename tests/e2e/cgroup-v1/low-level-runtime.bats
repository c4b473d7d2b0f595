# Which of runc and crun a container gets, and that it stays with that one.
# shellcheck disable=SC2016,SC2154

load ../helpers

setup() { start_sandbox --host mixed; }
teardown() { stop_sandbox; }

# spy_on PATH RUNTIME: a program that logs its path in /run/calls, and is that runtime.
spy_on() {
  printf '#!/bin/sh\necho "$0" >>/run/calls\nexec %s "$@"\n' "$(command -v "$2")" | write_in_sandbox "$1"
  in_sandbox chmod +x "$1"
}

assert_every_verb_works() {
  assert_equal "$(runtime "$@" state "$ID" | jq -r .status)" running
  runtime "$@" exec "$ID" true </dev/null
  runtime "$@" kill "$ID" CONT
  run runtime "$@" delete "$ID"
  assert_failure
  runtime "$@" delete --force "$ID"
  assert_prints_nothing in_sandbox runc "$@" list --quiet
  assert_prints_nothing in_sandbox crun "$@" list --quiet
  assert_prints_nothing in_sandbox find /run -path '/run/accel-container-runtime/*.json'
}

@test "a container stays with its runtime, whatever the settings say later" {
  local first later
  for first in runc crun; do
    for later in 'runtimes = ["runc"]' 'runtimes = ["crun"]' 'runtimes = ["curn"]' 'runtimes = "crun"' '[crun' ''; do
      write_settings <<<"runtimes = [\"$first\"]"
      start_container -e HABANA_VISIBLE_DEVICES=0
      write_settings <<<"$later"
      assert_every_verb_works
    done
  done
}

@test "that holds for a runtime off PATH, with any name" {
  spy_on /opt/site/oci-runtime crun
  write_settings <<<'runtimes = ["/opt/site/oci-runtime"]'
  start_container
  remove_settings
  in_sandbox rm /run/calls
  assert_every_verb_works
  assert_equal "$(in_sandbox grep -c oci-runtime /run/calls)" 5
}

@test "a container that was started without us reaches its runtime too, under any --root" {
  local owner root
  for owner in runc crun; do
    if [[ $owner == runc ]]; then write_settings <<<'runtimes = ["crun"]'; else remove_settings; fi
    for root in --debug --root=/run/engine; do
      make_bundle -- sleep 3600
      in_sandbox "$owner" "$root" run --detach --bundle "$BUNDLE" "$ID" </dev/null >/dev/null 2>&1 3>&-
      assert_every_verb_works "$root"
    done
  done
}

@test "an id that another runtime has is refused, and its container is not hidden" {
  write_settings <<<'runtimes = ["crun"]'
  start_container
  remove_settings
  run runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_failure
  assert_contains "$output" "already exists"
  assert_every_verb_works
}

@test "the record of a container that was deleted behind our back is ignored, and then removed" {
  write_settings <<<'runtimes = ["crun"]'
  start_container
  in_sandbox crun delete --force "$ID"
  start_container
  in_sandbox crun delete --force "$ID"
  in_sandbox runc run --detach --bundle "$BUNDLE" "$ID" </dev/null >/dev/null 2>&1 3>&-
  assert_every_verb_works
}

@test "a record in a directory that others can write is not believed" {
  spy_on /opt/site/crun crun
  write_settings <<<'runtimes = ["/opt/site/crun"]'
  start_container
  remove_settings
  in_sandbox sh -c 'rm /run/calls; chmod 777 /run/accel-container-runtime'
  runtime delete --force "$ID"
  in_sandbox test ! -e /run/calls
  assert_prints_nothing in_sandbox crun list --quiet
}

# chosen_for ANNOTATIONS [FLAG...]: prints the runtime that a new container with these gets.
chosen_for() {
  in_sandbox rm -f /run/calls
  make_bundle --jq ".annotations = $1" -- true
  runtime "${@:2}" run --bundle "$BUNDLE" "$ID" </dev/null
  in_sandbox cat /run/calls
}

@test "each engine keeps its own runtime, unless the settings name one" {
  local podman='{"io.container.manager": "libpod"}' crio='{"io.container.manager": "cri-o"}'
  spy_on /usr/local/sbin/runc runc
  spy_on /usr/local/sbin/crun crun
  spy_on /opt/crio/crun crun
  export PATH=/usr/local/sbin:$PATH
  assert_equal "$(chosen_for '{}') $(chosen_for "$crio" --root /run/crun)" "/usr/local/sbin/runc /usr/local/sbin/crun"
  assert_equal "$(chosen_for '{"run.oci.keep_original_groups": "1"}')" /usr/local/sbin/crun

  write_in_sandbox /etc/crio/crio.conf <<<$'[crio.runtime.runtimes.crun]\nruntime_path = "/opt/crio/crun"'
  in_sandbox sh -c 'accel-ctk configure podman && accel-ctk configure crio'
  assert_equal "$(chosen_for "$podman") $(chosen_for "$crio")" "/usr/local/sbin/crun /opt/crio/crun"
  assert_equal "$(chosen_for "$podman" --root /run/containerd/runc/k8s.io)" /usr/local/sbin/runc
  assert_equal "$(chosen_for '{}' --root /run/docker/runtime-runc/moby)" /usr/local/sbin/runc
  write_in_sandbox /etc/containers/containers.conf <<<$'[engine]\nruntime = "runc"'
  in_sandbox accel-ctk configure podman
  assert_equal "$(chosen_for "$podman")" /usr/local/sbin/runc

  write_settings <<<'runtimes = ["runc"]'
  assert_equal "$(chosen_for "$crio")" /usr/local/sbin/runc
  in_sandbox sh -c 'accel-ctk configure podman --remove && accel-ctk configure crio --remove'
  assert_equal "$(in_sandbox ls /etc/accel-container-runtime)" config.toml
}

@test "keep-groups over runc, which ignores it, does not hide the warning" {
  write_settings <<<'runtimes = ["runc"]'
  make_bundle -e AMD_VISIBLE_DEVICES=0 --jq '.annotations["run.oci.keep_original_groups"] = "1"
    | .linux.namespaces += [{type: "user"}] | .linux.uidMappings = [{containerID: 0, hostID: 100000, size: 2000}]
    | .linux.gidMappings = .linux.uidMappings' -- true
  chown -hR 100000:100000 "$BUNDLE/rootfs"
  run runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_contains "$output" "may be unable to open /dev/dri/renderD129"
}

@test "a flag of a later runtime never makes us skip the injection" {
  write_in_sandbox /opt/later/runc <<EOF
#!/bin/bash
words=(); while ((\$#)); do if [[ \$1 == --later ]]; then shift; else words+=("\$1"); fi; shift; done
exec $(command -v runc) "\${words[@]}"
EOF
  in_sandbox chmod +x /opt/later/runc
  write_settings <<<'runtimes = ["/opt/later/runc"]'
  for line in "--later none run -b BUNDLE c" "run --later none -b BUNDLE c" "run -b BUNDLE --later none c"; do
    make_bundle -e HABANA_VISIBLE_DEVICES=0 -- probe open /dev/accel/accel0
    read -ra words <<<"$line"
    run runtime "${words[@]/BUNDLE/$BUNDLE}" </dev/null
    assert_output "/dev/accel/accel0 ENXIO"
  done
}

@test "another runtime's state is not taken for runc's, and its record lasts as long as its state" {
  write_in_sandbox /opt/other <<'END'
#!/bin/sh
case $3 in create) mkdir -p "$2" && touch "$2/$6_sandbox:$6.state" ;; esac
echo "other $3"
END
  in_sandbox chmod +x /opt/other
  write_settings <<<'runtimes = ["/opt/other"]'
  write_in_sandbox /run/state/old/state.json <<<'{"id": "old", "pid": 5}'
  assert_equal "$(runtime --root /run/state kill old)" "other kill"
  make_bundle -- true
  runtime --root /run/state create --bundle "$BUNDLE" new
  remove_settings
  assert_equal "$(runtime --root /run/state kill new)" "other kill"
}

@test "delete reports success to a caller that ignores SIGCHLD" {
  start_container
  run in_sandbox env --ignore-signal=CHLD accel-container-runtime delete --force "$ID"
  assert_success
}

@test "configure on a copy of an engine's file leaves the engine's runtime alone" {
  write_in_sandbox /etc/docker/daemon.json <<<'{"default-runtime": "c", "runtimes": {"c": {"path": "/usr/bin/crun"}}}'
  in_sandbox sh -c 'accel-ctk configure docker && accel-ctk configure docker --config /run/copy.json'
  assert_contains "$(in_sandbox cat /etc/accel-container-runtime/engines/docker.toml)" /usr/bin/crun
  in_sandbox accel-ctk configure docker --config /etc/docker/daemon.json --remove
  in_sandbox test ! -e /etc/accel-container-runtime/engines/docker.toml
}
