# What an SSH login to a Gaudi container is told. tests/engines has a real sshd. The hardware is simulated.
# shellcheck disable=SC2016,SC2154

load helpers

PAM_FILE=/etc/security/pam_env.conf

setup_file() { start_sandbox --host gaudi2-8; }
teardown_file() { stop_sandbox; }

setup() {
  ROOT=$BATS_TEST_TMPDIR/root
  make_image debian "$ROOT"
  mkdir -p "$ROOT/etc/security"
  echo "MINE DEFAULT=1" >"$ROOT$PAM_FILE"
}

@test "a login gets the module list from PAM and from a profile, and the image's file stays as it is" {
  local script='cat /etc/security/pam_env.conf; for set in "" HABANA_VISIBLE_MODULES=5; do
    env -i $set /bin/sh -c ". /etc/profile.d/accel.sh; echo \$HABANA_VISIBLE_MODULES"; done'
  for _ in first again; do
    run_container --rootfs "$ROOT" -e HABANA_VISIBLE_DEVICES=0,1 -- sh -c "$script"
    assert_output 'HABANA_VISIBLE_MODULES DEFAULT=4,5 OVERRIDE=${HABANA_VISIBLE_MODULES}' "MINE DEFAULT=1" 4,5 5
    assert_prints "MINE DEFAULT=1" cat "$ROOT$PAM_FILE"
  done
  run_container --rootfs "$ROOT" -e HABANA_VISIBLE_DEVICES=all -- sh -c "cat $PAM_FILE; test ! -r /etc/profile.d/accel.sh"
  assert_output "MINE DEFAULT=1"
}

@test "an image whose PAM file is missing, or is no file, starts without a warning" {
  local make
  for make in : mkfifo mkdir; do
    rm -rf "$ROOT$PAM_FILE"
    $make "$ROOT$PAM_FILE"
    run_container --rootfs "$ROOT" -e HABANA_VISIBLE_DEVICES=0,1 -- sh -c "test ! -f $PAM_FILE && grep -c 4,5 /etc/profile.d/accel.sh"
    assert_output 1
    assert_equal "$stderr" ""
  done
}
