# shellcheck shell=bash
# Fetches the vendors' real user space from Debian into the cache folder. Source common.sh and unpack.sh first.

# with_suite SUITE CMD...: runs CMD with apt pointed at that suite of this machine's mirror, non-free included.
with_suite() {
  local state=$CACHE_DIR/apt-$1 mirror
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  mkdir -p "$state"/{lists/partial,archives/partial,empty}
  touch "$state/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror:-http://deb.debian.org/debian} $1 main contrib non-free non-free-firmware" >"$state/sources.list"
  printf '%s "%s";\n' Dir::State "$state" Dir::State::status "$state/status" Dir::Cache "$state" \
    Dir::Etc::sourcelist "$state/sources.list" Dir::Etc::sourceparts "$state/empty" APT::Install-Recommends false \
    APT::Sandbox::User root Acquire::Check-Valid-Until false >"$state/apt.conf"
  APT_CONFIG=$state/apt.conf "${@:2}"
}

# fetch_nvidia NAME PACKAGE...: the debs of NVIDIA's user space among these packages and their dependencies.
fetch_nvidia() {
  local folder=$CACHE_DIR/nvidia-debs/$1 names
  [[ ! -d $folder ]] || return 0
  apt-get -qq update
  mapfile -t names < <(apt-get install --simulate "${@:2}" | awk '$1 == "Inst" { print $2 }' |
    grep -E 'nvidia|cuda|nvcuvid|nvoptix|glx-|update-glx' | grep -Ev 'dkms|kernel-|modprobe|settings|powerd|suspend|detect|libglx-mesa')
  rm -rf "$folder.new"
  mkdir -p "$folder.new"
  (cd "$folder.new" && apt-get -qq download "${names[@]}")
  mv "$folder.new" "$folder"
}

# unpack_image NAME PACKAGE...: a small Debian root filesystem with these packages.
unpack_image() {
  unpack_once "$1" amd64 base-files bash coreutils dash grep libc-bin strace "${@:2}"
  ldconfig -r "$CACHE_DIR/$1"
}
