# One job on each route by which a container gets its devices.
# shellcheck disable=SC2016,SC2154

# shellcheck source=tests/vendors/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"
# shellcheck source=tests/rig/engines/apptainer.bash
source "$RIG_DIR/engines/apptainer.bash"

prepare_routes() {
  install_show_driver
  link_gpus_hook
  start_apptainer
  in_sandbox accel-ctk cdi generate >/dev/null
}

# run_on_route ROUTE UID VENDOR INDICES IMAGE CMD...: sets status and output.
run_on_route() {
  local route=$1 vendor=$3 indices=$4 root index
  local request=${vendor^^}_VISIBLE_DEVICES=$indices
  root=$(new_root "$5")
  local options=(--rootfs "$CACHE_DIR/$5" --jq ".root.path = \"$root\"" "${SHOW_SYS[@]}")
  if (($2 != 0)); then options+=(--user "$2"); fi
  case $route in
    runtime | precreate) options+=(-e "$request") ;;
    hook) options+=(-e "$request" --jq '.hooks.prestart = [{path: "/usr/local/bin/accel-container-hook", args: ["hook", "prestart"]}]') ;;
    gpus-flag) options+=(-e "$request" "${GPUS_FLAG[@]}") ;;
    cdi) for index in ${indices//,/ }; do options+=(--jq "$(by_cdi "$vendor" "$index") | .hooks.createRuntime |= unique"); done ;;
    apptainer)
      local as=(as_alice)
      (($2 != 0)) || as=(in_sandbox env)
      # An image that Apptainer has built sets that variable itself.
      run --separate-stderr "${as[@]}" "$request" accel-ctk exec -- apptainer exec --userns --contain \
        --env LD_LIBRARY_PATH=/.singularity.d/libs "$root" "${@:6}" </dev/null
      return
      ;;
  esac
  make_bundle "${options[@]}" --jq ".hooks.prestart as \$ours | $SHOW_PROC_DRIVER | .hooks.prestart += (\$ours // [])" -- "${@:6}"
  if [[ $route == precreate ]]; then
    in_sandbox accel-container-hook precreate <"$BUNDLE.original" >"$BUNDLE/config.json"
  fi
  local runtime=runc
  [[ $route != runtime ]] || runtime=accel-container-runtime
  run --separate-stderr in_sandbox $runtime run --bundle "$BUNDLE" "$ID" </dev/null
}
