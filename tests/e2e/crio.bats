# configure and doctor beside a CRI-O that runs. CRI-O has no package, so a stand-in answers for it.
# shellcheck disable=SC2016,SC2154

load helpers
load pod_policy

setup() {
  start_sandbox --host gaudi2-8
  reset_node
  write_in_sandbox /etc/crio/crio.conf.d/10-crio.conf <<<$'[crio.runtime.runtimes.runc]\nruntime_root = "/run/runc"'
  in_sandbox install -D /etc/crio/crio.conf.d/10-crio.conf /run/crio/loaded
  write_in_sandbox /usr/local/sbin/systemctl <<'SH'
#!/bin/sh
echo "$*" >>/run/systemctl.log
cat /etc/crio/crio.conf.d/* >/run/crio/loaded
if [ "$1" = restart ]; then touch /run/crio/crio.sock; fi
SH
  in_sandbox chmod +x /usr/local/sbin/systemctl
  start_daemon crio "$RIG_DIR/engines/crio-config"
  wait_until 60 in_sandbox test -S /run/crio/crio.sock
}
teardown() { stop_sandbox; }

configure() { in_sandbox accel-ctk configure crio "$@"; }
doctor() { in_sandbox accel-ctk doctor || :; }

@test "files that CRI-O has not loaded fail doctor, and --restart mends that once" {
  configure
  assert_contains "$(doctor)" "the running crio has not loaded our handler accel" "configure crio --restart"
  assert_contains "$(configure)" "The files are right" "This takes effect after: systemctl restart crio"
  configure --restart
  assert_contains "$(doctor)" "the running crio has loaded our handlers"
  assert_contains "$(configure --restart)" "nothing is restarted"
  assert_prints "restart crio" in_sandbox cat /run/systemctl.log

  configure --set-as-default
  assert_contains "$(doctor)" "has not made us its default runtime"
}

@test "a reload does not count, although CRI-O then reports our handlers" {
  in_sandbox touch -d '1 hour ago' /run/crio/crio.sock
  configure
  in_sandbox systemctl reload crio
  assert_contains "$(doctor)" "a reload does not apply that"
  assert_contains "$(configure --restart)" "Ran: systemctl restart crio"
}

@test "a removal gives up the default at once, and the handlers when the last pod is gone" {
  configure --set-as-default --restart
  start_container --jq "$(crio_names default 1111)"' | .annotations."io.kubernetes.pod.name" = "job"'
  runtime kill "$ID" KILL # CRI-O needs the handler to delete a container too.
  assert_contains "$(configure --remove --restart)" "Our handlers stay"
  assert_contains "$(in_sandbox cat /run/crio/loaded)" runtimes.{accel,habana}
  refute_prints default_runtime in_sandbox cat /run/crio/loaded
  assert_contains "$(configure --remove --restart)" "Our handlers stay" "nothing is restarted"

  runtime delete --force "$ID"
  start_container # It is no pod's.
  configure --remove --restart
  refute_prints accel in_sandbox cat /run/crio/loaded
  assert_absent '/etc/crio/*accel*' '/etc/crio/*/*accel*'
}
