# shellcheck shell=sh
# Reaches the node from a pod that is privileged and shares the node's PID namespace.
# shellcheck disable=SC2016,SC2034 # The node's shell expands these, and other files use the variables.

# This container's files, as the node sees them.
own_root=/proc/$$/root
image=$own_root/installer

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

on_node() { nsenter -t 1 -m -- /usr/bin/env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@"; }

require_access_to_node() {
  [ "$(readlink /proc/1/ns/mnt)" != "$(readlink /proc/self/ns/mnt)" ] || die "the pod needs hostPID: true"
  ls /proc/1/root/ >/dev/null 2>&1 || die "the container needs privileged: true"
}

node_has_shell() { on_node sh -c : 2>/dev/null; }

# write_on_node PATH MODE <CONTENT: the file is complete and on disk before it gets its name.
write_on_node() {
  on_node sh -ec 'new=${0%/*}/.${0##*/}.new
    umask 022 && mkdir -p "${0%/*}"
    if ! { cat >"$new" && chmod "$1" "$new" && sync "$new" && mv -f "$new" "$0"; }; then rm -f "$new"; exit 1; fi' "$@"
}

# Holds what an install has changed, until it has succeeded. It outlives the pod, which a restart of the engine may kill.
undo_folder=/run/accel-installer-undo

# remember PATH...: notes each file as it is now, unless an interrupted attempt has noted it already.
remember() {
  on_node sh -ec 'mkdir -p -m 700 "$0" && touch "$0/list"
    for file; do
      file=$(readlink -m "$file")
      if grep -qxF "$file" "$0/list"; then continue; fi
      if [ -e "$file" ]; then mkdir -p "$0/files${file%/*}" && cp -p "$file" "$0/files$file"; fi
      printf "%s\n" "$file" >>"$0/list"
    done' "$undo_folder" "$@"
}

restore_remembered() {
  on_node sh -ec '[ -e "$0/list" ] || exit 0
    while IFS= read -r file; do
      if [ ! -e "$0/files$file" ]; then
        rm -f "$file"
      elif ! cmp -s "$0/files$file" "$file"; then
        mkdir -p "${file%/*}" && cp -p "$0/files$file" "${file%/*}/.accel-undo" && mv -f "${file%/*}/.accel-undo" "$file"
      fi
    done <"$0/list"' "$undo_folder"
}

forget_remembered() { on_node rm -rf "$undo_folder"; }
