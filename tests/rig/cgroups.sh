# shellcheck shell=bash
# The sandbox's cgroups: one child of the caller's own cgroup in every hierarchy.

machine_cgroup_version() {
  if [[ $(stat -f -c %T /sys/fs/cgroup) == cgroup2fs ]]; then echo v2; else echo v1; fi
}

has_cgroup_version() {
  case $1 in
    v1) [[ $(machine_cgroup_version) == v1 ]] ;;
    v2) findmnt -t cgroup2 >/dev/null ;;
  esac
}

# Prints "MOUNTPOINT CONTROLLERS OWN_DIRECTORY" for every hierarchy; cgroup v2's controllers are "unified".
list_hierarchies() {
  local target type root options controllers path
  while read -r target type root options; do
    [[ $target == /sys/fs/cgroup* ]] || continue
    while IFS=: read -r _ controllers path; do
      if [[ $type == cgroup2 && -z $controllers || $type == cgroup && ,$options, == *,"$controllers",* ]]; then
        path=${path#"${root%/}"}
        echo "$target ${controllers:-unified} $target${path%/}"
      fi
    done </proc/self/cgroup
  done < <(findmnt -rn -t cgroup,cgroup2 -o TARGET,FSTYPE,FSROOT,FS-OPTIONS)
}

# Creates the children, named $1, and appends them to the array `cgroups`.
create_cgroups() {
  local controllers own
  while read -r _ controllers own; do
    mkdir "$own/$1"
    cgroups+=("$own/$1")
    if [[ $controllers == *cpuset* ]]; then
      cat "$own/cpuset.cpus" >"$own/$1/cpuset.cpus"
      cat "$own/cpuset.mems" >"$own/$1/cpuset.mems"
    elif [[ $controllers == unified ]]; then
      mkdir "$own/$1/init"
    fi
  done < <(list_hierarchies)
}

join_cgroups() {
  local dir
  for dir; do echo 0 >"$dir/cgroup.procs"; done
}

# A v2 cgroup that holds processes cannot give controllers to its children, so ours live in a leaf.
join_leaf_cgroups() {
  local dir
  for dir; do
    if [[ -e $dir/cgroup.controllers ]]; then join_cgroups "$dir/init"; else join_cgroups "$dir"; fi
  done
}

# Mounts the hierarchies afresh on $2, as version $1, so that the cgroup namespace's root is their root.
mount_cgroups() {
  local target controllers dir name
  if [[ $1 == v2 ]]; then
    mount -t cgroup2 cgroup2 "$2"
    return
  fi
  mount -t tmpfs -o mode=755 tmpfs "$2"
  while read -r target controllers _; do
    dir=$2/${target##*/}
    mkdir "$dir"
    case $controllers in
      unified) mount -t cgroup2 cgroup2 "$dir" ;;
      name=*) mount -t cgroup -o "none,$controllers" cgroup "$dir" ;;
      *) mount -t cgroup -o "$controllers" cgroup "$dir" ;;
    esac
    if [[ $controllers == *,* ]]; then
      for name in ${controllers//,/ }; do ln -s "${target##*/}" "$2/$name"; done
    fi
  done < <(list_hierarchies)
}

try_removing_cgroups() {
  local dir status=0
  for dir; do
    [[ -d $dir ]] || continue
    if [[ -e $dir/freezer.state ]]; then
      # A paused container cannot die until it is thawed.
      find "$dir" -name freezer.state -exec tee {} + <<<THAWED >/dev/null 2>&1
    fi
    find "$dir" -depth -type d -delete 2>/dev/null || status=1
  done
  return "$status"
}

remove_cgroups() {
  wait_until 60 try_removing_cgroups "$@" || echo "cannot remove the sandbox's cgroups: $*" >&2
}
