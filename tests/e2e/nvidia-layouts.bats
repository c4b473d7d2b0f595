# NVIDIA's driver is found wherever a host has it.
# shellcheck disable=SC2016 # The sandbox's shell expands these.
# shellcheck disable=SC2154 # bats sets stderr.

load vendor-helpers

setup() { start_sandbox --host mixed; }
teardown() { stop_sandbox; }

V=580.95.05
T=/usr/lib/x86_64-linux-gnu

gpu() { run_container -e NVIDIA_VISIBLE_DEVICES=0 "$@"; }

move_driver() {
  in_sandbox bash -ec 'mkdir -p "$0"; cd "$1"; mv libcuda* libnvidia-* libnvcuvid* libnvoptix* lib*_nvidia.so* "$0"; ldconfig -X' "$1" $T
}

assert_libraries_load() {
  gpu -- probe load libcuda.so.1 libnvidia-ml.so.1 libGLX_nvidia.so.0 "libnvidia-pkcs11-openssl3.so.$V"
  assert_versions {libcuda.so.1,libnvidia-ml.so.1,libGLX_nvidia.so.0,libnvidia-pkcs11-openssl3.so.$V}" $V"
  assert_no_warning
}

@test "Debian's flavours, behind alternatives, with part of the driver in the system's directory" {
  move_driver $T/nvidia/tesla-580
  in_sandbox bash -ec 'cd "$0"; mv nvidia/tesla-580/libnvidia-pkcs11* .
    for link in "$0"/nvidia/tesla-580/*.so.[0-9]; do
      ln -s "$link" "/etc/alternatives/nvidia--${link##*/}"; ln -s "/etc/alternatives/nvidia--${link##*/}" "${link##*/}"
    done
    mkdir -p /usr/lib/nvidia/tesla-580 /usr/lib/xorg/modules/extensions; mv nvidia/xorg/libglx*.so.* /usr/lib/nvidia/tesla-580
    ln -s /usr/lib/nvidia/tesla-580/libglx* /usr/lib/xorg/modules/extensions/libglxserver_nvidia.so' $T
  assert_libraries_load
  gpu -- probe load /usr/lib/xorg/modules/extensions/libglxserver_nvidia.so
  assert_contains "$output" " $V "
}

@test "Talos, with no linker cache at the usual path" {
  move_driver /usr/local/glibc/usr/lib
  in_sandbox rm /etc/ld.so.cache
  assert_libraries_load
}

@test "settings add directories for libraries and for tools" {
  move_driver /opt/site/libraries
  in_sandbox sh -c 'mkdir /opt/tools; mv /usr/bin/nvidia-smi /opt/tools'
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_refused nvidia.library_directories
  write_settings <<<$'[nvidia]\nlibrary_directories = ["/opt/site/libraries"]\ntool_directories = ["/opt/tools"]'
  assert_libraries_load
  gpu -- nvidia-smi
  assert_output "nvidia-smi $V"
}

@test "NixOS, whose tool names its own loader and whose ICD file names a store path" {
  local driver=/nix/store/a-nvidia glibc=/nix/store/c-glibc/lib
  move_driver $driver/lib
  in_sandbox bash -ec 'mkdir -p /nix/store/b-graphics/{lib,etc/OpenCL/vendors} "$0/bin" "$1"; ln -s "$0"/lib/* /nix/store/b-graphics/lib
    ln -s /nix/store/b-graphics /run/opengl-driver; cp -L "$2"/{ld-linux-x86-64.so.2,libc.so.6} "$1"
    echo "$0/lib/libnvidia-opencl.so.1" >/run/opengl-driver/etc/OpenCL/vendors/nvidia.icd
    echo "int puts(const char*); const char* stand_in_version(); int main() { puts(stand_in_version()); }" |
      cc -xc -o "$0/bin/nvidia-smi" - -L"$0/lib" -lnvidia-ml -Wl,-rpath,"$0/lib:$1",--dynamic-linker,"$1/ld-linux-x86-64.so.2"
    rm /usr/bin/nvidia-smi /etc/OpenCL/vendors/nvidia.icd /etc/ld.so.cache' $driver $glibc $T
  assert_libraries_load
  gpu -- sh -c 'rm /etc/ld.so.cache; nvidia-smi; probe load $(cat /etc/OpenCL/vendors/nvidia.icd)'
  assert_versions $V "$driver/lib/libnvidia-opencl.so.1 $V"
}

@test "inside Apptainer the files have only their SONAMEs, but CUDA's stub is never taken for the driver" {
  move_driver /opt/away
  in_sandbox bash -ec 'mkdir -p /usr/local/lib; cp "/opt/away/libcuda.so.$0" /usr/local/lib/libcuda.so; ln -s libcuda.so /usr/local/lib/libcuda.so.1' $V
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_refused "no libcuda.so.$V"
  in_sandbox bash -ec 'mkdir -p /.singularity.d/libs; cd /opt/away
    cp -L *.so.[0-9] *.so libnvidia-{glcore,glsi,tls,pkcs11-openssl3}.so.* /.singularity.d/libs'
  assert_libraries_load
}

@test "where the SONAME leads to a newer driver, the loaded one's files beside it are taken" {
  change_host "{\"library\": \"$T/libcuda.so.590.1\", \"soname\": \"libcuda.so.1\"}" \
    "{\"link\": \"$T/libcuda.so.1\", \"target\": \"libcuda.so.590.1\"}"
  assert_libraries_load
}

@test "a missing libcuda stops a job that computes, and is a fault for doctor, and a broken file is named" {
  in_sandbox sh -c ": >$T/libnvcuvid.so.$V; rm $T/libcuda.so.$V $T/libnvidia-egl-gbm.so.1.1.2"
  make_bundle -e NVIDIA_VISIBLE_DEVICES=0 -- true
  assert_refused "no libcuda.so.$V"
  gpu -e NVIDIA_DRIVER_CAPABILITIES=utility -- sh -c 'nvidia-smi; ls /usr/share/egl/*/*gbm*; true'
  assert_output "nvidia-smi $V"
  assert_contains "$stderr" "no libcuda.so.$V" "$T/libnvcuvid.so.$V is left out" "$T/libnvidia-egl-gbm.so.1 is left out"
  assert_contains "$(in_sandbox accel-ctk doctor | grep '^fault *libraries')" libcuda
}

@test "a CDI file stays right when a library with a version of its own is upgraded" {
  in_sandbox sh -ec "accel-ctk cdi generate --output-dir /run/before; cd $T; mv libnvidia-egl-gbm.so.1.1.2 libnvidia-egl-gbm.so.1.1.3
    ln -sf libnvidia-egl-gbm.so.1.1.3 libnvidia-egl-gbm.so.1; accel-ctk cdi generate --output-dir /run/after
    cmp /run/before/accel-nvidia.json /run/after/accel-nvidia.json"
}

@test "configure says so when Docker is the snap" {
  in_sandbox mkdir -p /var/snap/docker/current
  run in_sandbox accel-ctk configure docker
  assert_failure
  assert_contains "$output" "Docker is the snap"
}
