# bash completion for accel-ctk

_accel_ctk() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=''
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    words='list ps wait metrics inspect explain doctor configure uninstall config cdi create-nodes exec snapshot --version'
  else
    case ${COMP_WORDS[1]}:$previous in
      *:--config | *:--rootfs | *:--bundle | *:-b | *:--output-dir | *:--spec-dir | *:--output | *:-o) return ;;
      explain:-e | explain:--env)
        compopt -o nospace 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -S _VISIBLE_DEVICES= -W 'ACCEL HABANA NVIDIA AMD' -- "$current")
        return
        ;;
      list:*) words='--json --topology --gres' ;;
      ps:* | inspect:*) words='--json' ;;
      wait:*) words='--timeout' ;;
      doctor:*) words='--json --run --rootfs' ;;
      explain:*) words='--bundle --env --full --json' ;;
      configure:--distribution) words='kubeadm k3s rke2 k0s microk8s eks aks gke crio' ;;
      configure:*)
        words='--config --distribution --set-as-default --replace --restart --hook --builds --json --dry-run --remove'
        if [[ $previous == configure ]]; then words+=' docker containerd crio podman apptainer enroot'; fi
        ;;
      config:config) words='get set unset import check' ;;
      config:get | config:set | config:unset)
        words=$(accel-ctk config get 2>/dev/null | cut -d' ' -f1)
        if [[ $previous == get ]]; then words+=' --json'; fi
        ;;
      config:*) [[ $current == -* ]] || return ;;
      cdi:cdi) words='generate list' ;;
      cdi:*) if [[ ${COMP_WORDS[2]} == list ]]; then words='--spec-dir --json'; else words='--output-dir --defer'; fi ;;
      create-nodes:*) words='--load-modules --dry-run' ;;
      exec:exec | exec:--) words='apptainer singularity' ;;
      metrics:* | uninstall:*) ;;
      snapshot:*) words='--output' ;;
      *) return ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words --help" -- "$current")
}

complete -o default -F _accel_ctk accel-ctk
