#!/usr/bin/env bats
# The packages, installed in a minimal Debian that cannot see the checkout, on a simulated host.
# shellcheck disable=SC2016,SC2154 # Commands in single quotes expand in that root; bats sets stderr.

load ../rig/helpers

NAME=accel-container-toolkit
VENDOR_NAMES=(amd-container-runtime habana-container-hook habana-container-runtime
  habana-container-runtime-hook nvidia-container-cli nvidia-container-runtime nvidia-container-runtime-hook
  nvidia-container-runtime.cdi nvidia-container-runtime.legacy nvidia-container-toolkit)

setup_file() {
  export DIST=$BATS_FILE_TMPDIR/dist
  "$REPO_DIR/scripts/package" "$DIST"
}

teardown() { stop_sandbox; }

make_clean_root() {
  start_sandbox --host gaudi2-8
  in_sandbox mkdir -p /scratch
  in_sandbox cp -a "$CACHE_DIR/clean-root" /scratch/root
  in_sandbox mkdir -p /scratch/root/{mnt,var/log}
}

# runc needs a real root, which chroot does not give.
in_root() {
  in_sandbox unshare --mount sh -ec 'mount --bind /scratch/root /scratch/root
    cd /scratch/root
    for dir in /dev /proc /sys /run "$0"; do mkdir -p ".$dir" && mount --rbind "$dir" ".$dir"; done
    pivot_root . mnt
    umount --lazy /mnt
    exec env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin "$@"' "$BATS_RUN_TMPDIR" "$@"
}

assert_main_job_runs() {
  make_bundle -e HABANA_VISIBLE_DEVICES=3 -- sh -c 'probe open /dev/accel/accel3 /dev/accel/accel2; probe shm 128'
  run --separate-stderr in_root "${1:-accel-container-runtime}" run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "/dev/accel/accel3 ENXIO" "/dev/accel/accel2 ENOENT" "wrote 128 MiB"
}

register_everywhere() {
  local engine
  in_root sh -c 'mkdir -p /etc/docker /etc/apptainer && echo "{\"debug\": true}" >/etc/docker/daemon.json &&
    echo "allow setuid = no" >/etc/apptainer/apptainer.conf'
  for engine in docker containerd crio podman apptainer; do
    in_root accel-ctk configure "$engine" --set-as-default >/dev/null
  done
  assert_contains "$(in_root cat /etc/docker/daemon.json)" '"/usr/bin/accel-container-runtime"'
}

assert_no_trace() {
  assert_equal "$(in_root cat /etc/docker/daemon.json)" '{"debug": true}'
  assert_prints_nothing in_sandbox find /scratch/root/{etc,usr} -name '*accel*'
  run in_sandbox grep -rl accel /scratch/root/etc
  assert_equal "$status: $output" "1: "
}

@test "the debs pass lintian" {
  run lintian --allow-root --fail-on error,warning "$DIST"/*.deb
  assert_success
}

@test "the deb runs the main job, and changes no engine" {
  make_clean_root
  in_root dpkg -i "$DIST/${NAME}_"*.deb
  assert_main_job_runs
  assert_main_job_runs accel-habana-container-runtime
  run in_root accel-ctk list
  assert_contains "$output" accel/accel7
  assert_contains "$(dpkg-deb --field "$DIST/${NAME}_"*.deb Depends)" libc6
  assert_prints_nothing in_sandbox find /scratch/root/{etc,usr/share} -maxdepth 1 -name containers -o -name docker
}

@test "an upgrade keeps the registration, the settings and a running container" {
  make_clean_root
  in_root dpkg -i "$DIST/${NAME}_"*.deb
  register_everywhere
  in_root sh -c 'echo "# mine" >>/etc/accel-container-runtime/config.toml'
  make_bundle -e HABANA_VISIBLE_DEVICES=3 -- sleep 3600
  in_root accel-container-runtime run --detach --bundle "$BUNDLE" "$ID" </dev/null >"$BUNDLE/output" 2>&1 3>&-

  dpkg-deb --raw-extract "$DIST/${NAME}_"*.deb "$BATS_TEST_TMPDIR/next"
  sed -i 's/^Version: .*/&.1/' "$BATS_TEST_TMPDIR/next/DEBIAN/control"
  dpkg-deb -Znone --build "$BATS_TEST_TMPDIR/next"
  in_root dpkg -i "$BATS_TEST_TMPDIR/next.deb"

  run in_root accel-container-runtime exec "$ID" probe open /dev/accel/accel3
  assert_output "/dev/accel/accel3 ENXIO"
  in_root accel-container-runtime delete --force "$ID"
  run in_root accel-ctk configure docker --set-as-default
  assert_output "Nothing to change."
  assert_equal "$(in_root tail -n 1 /etc/accel-container-runtime/config.toml)" "# mine"
}

@test "removing the deb unregisters it from every engine" {
  make_clean_root
  in_root dpkg -i "$DIST/${NAME}_"*.deb
  register_everywhere
  run in_root dpkg --purge "$NAME"
  assert_success
  assert_no_trace
}

@test "an engine's broken file does not stop removal, and is left alone" {
  make_clean_root
  in_root dpkg -i "$DIST/${NAME}_"*.deb
  in_root sh -c 'mkdir /etc/docker && echo "{" >/etc/docker/daemon.json'
  run in_root dpkg --remove "$NAME"
  assert_success
  assert_contains "$output" "is not valid JSON" "by hand"
  assert_equal "$(in_root cat /etc/docker/daemon.json)" "{"
}

@test "the vendors' names are a package of their own, which conflicts with theirs" {
  local theirs=$BATS_TEST_TMPDIR/theirs name
  mkdir -p "$theirs/DEBIAN"
  printf '%s\n' 'Package: habanalabs-container-runtime' 'Version: 1' 'Architecture: all' 'Maintainer: none' \
    'Description: a stand-in' >"$theirs/DEBIAN/control"
  dpkg-deb --build "$theirs"
  make_clean_root
  in_root dpkg -i "$theirs.deb" "$DIST/${NAME}_"*.deb
  run in_root dpkg -i "$DIST/$NAME-compat_"*.deb
  assert_failure
  assert_contains "$output" "conflicts with habanalabs-container-runtime"

  in_root dpkg --remove habanalabs-container-runtime
  in_root mkdir -p /usr/local/bin
  in_root dpkg -i "$DIST/$NAME-compat_"*.deb
  for name in "${VENDOR_NAMES[@]}"; do
    case $name in
      *-runtime | *-runtime.*) assert_main_job_runs "$name" ;;
      *) assert_equal "$(in_root readlink -e "/usr/bin/$name")" /usr/bin/accel-container-hook ;;
    esac
  done
  assert_contains "$(in_root nvidia-ctk --version)" "Accel Container Toolkit"
  in_root nvidia-cdi-hook noop
  in_root /usr/local/bin/amd-ctk gpu-tracker release 3f2a9c81
}

@test "the compat package imports whichever deb is unpacked first, also after a removal, but not at an upgrade" {
  local debs=("$DIST/$NAME-compat_"*.deb "$DIST/${NAME}_"*.deb)
  nvidias_settings() { write_in_sandbox /scratch/root/etc/nvidia-container-runtime/config.toml <<<"$1"; }
  make_clean_root
  in_root dpkg -i "${debs[@]}"
  nvidias_settings 'accept-nvidia-visible-devices-envvar-when-unprivileged = false'
  in_root dpkg -i "${debs[@]}"
  assert_prints true in_root accel-ctk config get nvidia.unprivileged_variables
  in_root dpkg --remove "$NAME"{-compat,}
  in_root dpkg -i "${debs[@]}"
  assert_prints false in_root accel-ctk config get nvidia.unprivileged_variables
}

@test "the rpms run the main job, and only their removal unregisters them" {
  # The root is Debian's, so rpm's database knows none of the libraries.
  local rpm=(in_sandbox rpm --root /scratch/root --dbpath /var/lib/rpm --nodeps)
  make_clean_root
  assert_contains "$(in_sandbox rpm -qp --conflicts "$DIST/$NAME-compat"*.rpm)" nvidia-container-toolkit
  assert_contains "$(in_sandbox rpm -qp --requires "$DIST/$NAME"-[0-9]*.rpm)" libc.so.6
  in_sandbox sh -c 'mkdir -p /scratch/root/proc && mount --bind /proc /scratch/root/proc'
  write_in_sandbox /scratch/root/etc/nvidia-container-runtime/config.toml <<<'disable-require = true'
  "${rpm[@]}" --install "$DIST"/*.rpm
  assert_prints ignore in_root accel-ctk config get nvidia.unmet_requirements
  in_root rm /etc/accel-container-runtime/config.d/10-imported.toml
  assert_main_job_runs habana-container-runtime
  register_everywhere
  "${rpm[@]}" --reinstall "$DIST"/*.rpm
  run in_root accel-ctk configure docker --set-as-default
  assert_output "Nothing to change."
  "${rpm[@]}" --erase "$NAME" "$NAME-compat"
  assert_no_trace
}

@test "erasing the rpm leaves a running container its runtime's path" {
  local rpm=(in_sandbox rpm --root /scratch/root --dbpath /var/lib/rpm --nodeps)
  make_clean_root
  in_sandbox sh -c 'for dir in /proc /run; do mkdir -p /scratch/root$dir && mount --bind $dir /scratch/root$dir; done'
  "${rpm[@]}" --install "$DIST/$NAME"-[0-9]*.rpm
  make_bundle -e HABANA_VISIBLE_DEVICES=3 -- sleep 3600
  in_root accel-container-runtime run --detach --bundle "$BUNDLE" "$ID" </dev/null >"$BUNDLE/output" 2>&1 3>&-
  "${rpm[@]}" --erase "$NAME"
  assert_prints "/dev/accel/accel3 ENXIO" in_root accel-container-runtime exec "$ID" probe open /dev/accel/accel3
  in_root accel-container-runtime delete --force "$ID"
  in_root accel-ctk uninstall
  assert_absent '/scratch/root/usr/bin/*accel*'
}

@test "the packaged manual has no dead link, and the deb points to the changelog" {
  local root=$BATS_TEST_TMPDIR page link count=0
  dpkg-deb --extract "$DIST/${NAME}_"*.deb "$root"
  while read -r page; do
    while read -r link; do
      [[ -e ${page%/*}/$link ]] || fail "$page: $link"
      count=$((count + 1))
    done < <(grep -oP '\]\(\K(?!http)[^)#]+' "$page")
  done < <(find "$root" -name '*.md')
  ((count > 100))
  assert_contains "$(zcat "$root/usr/share/doc/$NAME/changelog.gz")" "/usr/share/doc/$NAME/CHANGELOG.md"
  test -s "$root/usr/share/doc/$NAME/CHANGELOG.md"
}

@test "the tarballs run the main job from /usr/local" {
  local tarball
  make_clean_root
  in_root mkdir -p /usr/local
  for tarball in "$DIST"/*.tar.gz; do in_sandbox tar -C /scratch/root/usr/local -xf "$tarball"; done
  assert_main_job_runs habana-container-runtime
  run in_root sh -c 'cd /usr/local && cat lib/systemd/system/accel-* lib/udev/rules.d/*'
  assert_contains "$output" /usr/local/bin/accel-ctk
  refute_contains "$output" /usr/bin/accel-
}
