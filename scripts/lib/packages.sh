# shellcheck shell=bash
# Installs what is missing, and touches no package manager otherwise. Source common.sh first.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Prints those of the named Debian packages that are not installed.
missing_packages() {
  local installed package
  # shellcheck disable=SC2016
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "$package installed" <<<"$installed" || echo "$package"
  done
}

# apt_install PACKAGE...: never starts a package's daemon.
apt_install() {
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  command -v apt-get >/dev/null || die "this is not Debian or Ubuntu; install the equivalents of: ${missing[*]}"
  ((EUID == 0)) || command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
  echo "Installing ${missing[*]}" >&2
  as_root "$REPO_DIR/scripts/lib/apt-install" "${missing[@]}" >&2 || die "cannot install ${missing[*]}"
}

# conda_install NAME SPEC...: installs conda-forge packages once, and prints their prefix.
conda_install() {
  local prefix=$CACHE_DIR/conda/$1 specs="${*:2}"
  mkdir -p "$CACHE_DIR/conda"
  (
    flock 9
    [[ -f $prefix.specs && $(<"$prefix.specs") == "$specs" ]] && exit
    command -v micromamba >/dev/null ||
      die "$specs must come from conda-forge, but micromamba is not on PATH; install it and try again"
    echo "Installing $specs from conda-forge" >&2
    rm -rf "$prefix" "$prefix.specs"
    micromamba create --yes --quiet --root-prefix "$CACHE_DIR/micromamba" --prefix "$prefix" \
      --override-channels --channel conda-forge "${@:2}" >&2 || die "cannot install $specs from conda-forge"
    echo "$specs" >"$prefix.specs"
  ) 9>"$prefix.lock" || return
  echo "$prefix"
}
