# shellcheck shell=bash
# For sandbox-init: boots the sandbox's root with systemd as PID 1, and keeps it away from the machine.

# These would reach the machine's kernel settings, modules, clock, devices or log, or clean a shared folder.
UNITS_TO_MASK=(systemd-udevd{.service,-control.socket,-kernel.socket,-varlink.socket}
  systemd-udev-{trigger,settle,load-credentials}.service systemd-journald-audit.socket
  systemd-{modules-load,sysctl,binfmt,random-seed,pstore,timesyncd,remount-fs,firstboot,oomd,hibernate-clear}.service
  {modprobe@,kmod-static-nodes,apparmor,console-getty,getty@,getty-static,e2scrub_reap}.service
  proc-sys-fs-binfmt_misc.{automount,mount} {tmp,dev-hugepages,sys-fs-fuse-connections}.mount
  sys-kernel-{config,debug,tracing}.mount
  {fstrim,apt-daily,apt-daily-upgrade,e2scrub_all,dpkg-db-backup,systemd-tmpfiles-clean}.timer)

isolate_systemd() {
  local unit path
  for unit in "${UNITS_TO_MASK[@]}"; do ln -sf /dev/null "/etc/systemd/system/$unit"; done
  ln -sf /bin/false /usr/sbin/modprobe
  rm -f /dev/kmsg /dev/loop*
  for path in /proc/sys /proc/sysrq-trigger /sys/kernel /sys/devices/system; do
    if [[ -e $path ]]; then mount --rbind "$path" "$path" && mount -o remount,bind,ro "$path"; fi
  done
  mkdir -p /etc/systemd/{journald,system}.conf.d /etc/docker /etc/containers
  printf '[Journal]\nReadKMsg=no\nAudit=\nStorage=volatile\n' >/etc/systemd/journald.conf.d/rig.conf
  printf '[Manager]\nDefaultEnvironment=SYSTEMD_DEVICE_VERIFY_SYSFS=0\n' >/etc/systemd/system.conf.d/rig.conf
  # A machine that keeps its controllers on cgroup v1 has none to give us on v2.
  printf '[containers]\npids_limit = 0\ndefault_sysctls = []\nnetns = "none"\n' >/etc/containers/containers.conf
  echo '{"bridge": "none", "iptables": false, "ip6tables": false, "ip-forward": false}' >/etc/docker/daemon.json
}

# boot_systemd CMD...: runs CMD once the boot has finished, and exits with its status.
boot_systemd() {
  isolate_systemd
  mount -t bpf -o mode=700,X-mount.mkdir bpf /sys/fs/bpf
  (
    wait_until 60 test -S /run/systemd/private
    systemctl is-system-running --wait >/dev/null || true # A unit that failed is for the tests to find.
    status=0
    "$@" || status=$?
    systemctl --force exit "$status"
  ) <&0 &
  # systemd takes the cgroup that it starts in for the root of its tree.
  echo 0 >/sys/fs/cgroup/cgroup.procs
  exec env -i container=rig setpriv \
    --bounding-set -sys_module,-sys_time,-sys_rawio,-syslog,-wake_alarm,-mac_admin,-audit_control /usr/lib/systemd/systemd
}
