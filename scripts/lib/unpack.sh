# shellcheck shell=bash
# Unpacks Debian packages into the cache folder, without installing them. Source common.sh first.

# download DIR ARCHITECTURE APT_ARGUMENT...: into DIR/archives, with apt state of its own.
download() {
  local apt=(apt-get -qq -o "Dir::State=$1" -o "Dir::State::status=$1/status" -o "Dir::Cache=$1"
    -o "Dir::Cache::archives=$1/archives" -o "APT::Architecture=$2" -o "APT::Architectures=$2"
    -o APT::Sandbox::User=root)
  mkdir -p "$1/lists/partial" "$1/archives/partial"
  touch "$1/status"
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends --yes "${@:3}"
}

# record_installed DEB DATABASE: so that a package that is installed later finds its dependencies.
record_installed() {
  local name
  name=$(dpkg-deb --field "$1" Package)
  mkdir -p "$2/info"
  dpkg-deb --fsys-tarfile "$1" | tar -t | sed 's|^\./$|/.|; s|^\./|/|; s|/$||' >"$2/info/$name.list"
  { dpkg-deb --field "$1" | grep -v '^Multi-Arch:' && printf 'Status: install ok installed\n\n'; } >>"$2/status"
}

# unpack_once NAME ARCHITECTURE PACKAGE...: the packages and all that they depend on, in the cache folder.
unpack_once() {
  local root=$CACHE_DIR/$1 package
  [[ -f $root.packages && $(<"$root.packages") == "${*:3}" ]] && return
  echo "Downloading ${*:3} for $2" >&2
  rm -rf "$root" "$root.apt"
  download "$root.apt" "${@:2}" >&2
  mkdir -p "$root"/usr/{bin,sbin,lib,lib64}
  ln -s usr/bin usr/sbin usr/lib usr/lib64 "$root"
  for package in "$root.apt"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -C "$root" -x --keep-directory-symlink
    record_installed "$package" "$root/var/lib/dpkg"
  done
  rm -rf "$root.apt"
  echo "${*:3}" >"$root.packages"
}
