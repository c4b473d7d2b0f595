# A node for `accel-ctk node`, inside the sandbox. Its engine is a stand-in that notes which file it has loaded, and
# the image's programs are small scripts. tests/engines runs the installer on a real node.
# shellcheck disable=SC2034

CONFIG=/etc/containerd/config.toml
BIN=/opt/accel-container-toolkit/bin

# build_image VERSION
build_image() {
  local name
  mkdir -p /run/pod/{installer,tmp}
  for name in accel-{ctk,container-hook,container-runtime}; do
    printf '#!/bin/sh\necho %s\n' "$1" >/run/pod/installer/"$name"
  done
}

# With /run/refuses, the engine does not start with a file that has that text.
new_node() {
  rm -rf /opt/accel-* /etc/accel-* /etc/containerd /run/{accel-installer*,refuses,restarts}
  mkdir -p /etc/containerd /run/containerd /run/bin
  printf 'version = 2\n[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]\nruntime_type = "io.containerd.runc.v2"\n' |
    tee /run/loaded >$CONFIG
  touch /run/{restarts,refuses} /run/containerd/containerd.sock
  install /dev/stdin /run/bin/systemctl <<'SH'
#!/bin/sh
PATH=/usr/bin
if grep -qf /run/refuses /etc/containerd/config.toml; then exit 1; fi
cp /etc/containerd/config.toml /run/loaded
touch /run/containerd/containerd.sock
echo "$*" >>/run/restarts
SH
  build_image 1
}

# pod ACTION [COMMAND_PREFIX...]
pod() { "${@:2}" /usr/bin/env PATH=/run/bin /usr/local/bin/accel-ctk node "$1" --pod-root /run/pod --account /run/pod; }

# Every file that the installer may touch, and what the engine has loaded.
state() {
  local places=(/opt /etc/containerd /etc/accel-* /run/{loaded,accel-installer*})
  find "${places[@]}" \( -path '/opt/*' ! -path '/opt/accel*' -prune \) -o -printf '%p %m %l\n' -type f -exec cksum {} + 2>/dev/null | sort
}

# kill_at_every_step PREPARE ACTION STATUS MOST_RESTARTS: kills the pod before each system call that changes a file or
# starts a program. The next pod must reach the same state as one that nobody disturbs. Prints the number of kills.
kill_at_every_step() {
  local expected call n kills=0 status
  "$1" &>/run/log && : >/run/restarts
  pod "$2" &>/run/log
  status=$? expected=$(state)
  ((status == $3)) || { cat /run/log && return 1; }
  for call in rename renameat renameat2 unlink unlinkat mkdir mkdirat rmdir symlinkat chmod fchmodat clone clone3; do
    for ((n = 1; ; n++)); do
      "$1" &>/run/log && : >/run/restarts
      # env is traced too, but makes none of these calls.
      { pod "$2" strace -o /dev/null -e "trace=?$call" -e "inject=?$call:signal=KILL:when=$n"; } &>/run/log
      (($? == 137)) || break
      kills=$((kills + 1))
      pod "$2" &>>/run/log
      status=$?
      if ((status != $3 || $(wc -l </run/restarts) > $4)) || ! diff <(echo "$expected") <(state); then
        echo "killed at $call $n: status $status" && cat /run/restarts /run/log
        return 1
      fi
    done
  done
  echo "$kills"
}
