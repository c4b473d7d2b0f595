# shellcheck shell=sh
# Reaches the node from a pod that is privileged and shares the node's PID namespace.
# shellcheck disable=SC2034 # Other files use the variables.

# This container's files, as the node sees them.
own_root=/proc/$$/root
image=$own_root/installer

on_node() { PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin nsenter -t 1 -m -- "$@"; }
