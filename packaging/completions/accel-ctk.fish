# fish completion for accel-ctk

function __accel_ctk_in
    set -l words (commandline -opc)
    contains -- "$words[2]" $argv
end

complete -c accel-ctk -n 'not __accel_ctk_in exec' -f
complete -c accel-ctk -s h -l help -d 'Show help'
complete -c accel-ctk -n __fish_use_subcommand -l version -d 'Show the version'
complete -c accel-ctk -n __fish_use_subcommand -a list -d 'Show the accelerators'
complete -c accel-ctk -n __fish_use_subcommand -a ps -d 'Show the containers that hold devices'
complete -c accel-ctk -n __fish_use_subcommand -a inspect -d 'Show and check a running container'
complete -c accel-ctk -n __fish_use_subcommand -a explain -d 'Show what a container would get and why'
complete -c accel-ctk -n __fish_use_subcommand -a doctor -d 'Check the host'
complete -c accel-ctk -n __fish_use_subcommand -a configure -d 'Register with a container engine'
complete -c accel-ctk -n __fish_use_subcommand -a uninstall -d 'Take the toolkit out of every engine'
complete -c accel-ctk -n __fish_use_subcommand -a config -d 'Read and change the settings'
complete -c accel-ctk -n __fish_use_subcommand -a create-nodes -d 'Make missing control nodes and links'
complete -c accel-ctk -n __fish_use_subcommand -a cdi -d 'Manage Container Device Interface files'
complete -c accel-ctk -n __fish_use_subcommand -a exec -d 'Run Singularity or Apptainer with the accelerators'
complete -c accel-ctk -n __fish_use_subcommand -a wait -d 'Wait for free devices, and then run a command'
complete -c accel-ctk -n __fish_use_subcommand -a metrics -d 'Print Prometheus text'
complete -c accel-ctk -n __fish_use_subcommand -a snapshot -d 'Describe the host for a bug report'

complete -c accel-ctk -n '__accel_ctk_in list ps inspect explain doctor' -l json -d 'Print JSON'
complete -c accel-ctk -n '__accel_ctk_in list' -l topology -d 'Show CPUs and RDMA adapters'
complete -c accel-ctk -n '__accel_ctk_in list' -l gres -d 'Print lines for gres.conf'
complete -c accel-ctk -n '__accel_ctk_in doctor' -l run -d 'Also start a container'
complete -c accel-ctk -n '__accel_ctk_in doctor' -l rootfs -xa '(__fish_complete_directories)' -d 'Its unpacked image'
complete -c accel-ctk -n '__accel_ctk_in explain' -s b -l bundle -xa '(__fish_complete_directories)' -d 'An OCI bundle'
complete -c accel-ctk -n '__accel_ctk_in explain' -s e -l env -xa '{HABANA,NVIDIA,AMD}_VISIBLE_DEVICES=' -d 'A variable'
complete -c accel-ctk -n '__accel_ctk_in explain' -l full -d 'One line per entry, nothing folded'

complete -c accel-ctk -n '__accel_ctk_in configure' -a 'docker containerd crio podman apptainer enroot'
complete -c accel-ctk -n '__accel_ctk_in configure' -l config -rF -d "The engine's configuration"
complete -c accel-ctk -n '__accel_ctk_in configure' -l distribution -xa 'kubeadm k3s rke2 k0s microk8s eks aks gke crio' -d 'The Kubernetes distribution'
complete -c accel-ctk -n '__accel_ctk_in configure' -l set-as-default -d 'Serve containers that name no runtime too'
complete -c accel-ctk -n '__accel_ctk_in configure' -l replace -d "Take over from a vendor's toolkit"
complete -c accel-ctk -n '__accel_ctk_in configure' -l hook -d "Turn on Podman's precreate hook instead of the runtime"
complete -c accel-ctk -n '__accel_ctk_in configure' -l builds -d 'Let a RUN step of docker build ask for devices'
complete -c accel-ctk -n '__accel_ctk_in configure' -l json -d 'Print the result as JSON'
complete -c accel-ctk -n '__accel_ctk_in configure' -l restart -d 'Reload or restart the engine if it needs that'
complete -c accel-ctk -n '__accel_ctk_in configure' -l dry-run -d 'Show the changes without making them'
complete -c accel-ctk -n '__accel_ctk_in configure' -l remove -d 'Undo our changes'

complete -c accel-ctk -n '__accel_ctk_in config; and not __fish_seen_subcommand_from get set unset import check' -a 'get set unset import check'
complete -c accel-ctk -n '__accel_ctk_in config; and __fish_seen_subcommand_from get set unset' -a '(accel-ctk config get 2>/dev/null | string split -f1 " ")'
complete -c accel-ctk -n '__accel_ctk_in config; and __fish_seen_subcommand_from check' -F
complete -c accel-ctk -n '__accel_ctk_in config cdi; and __fish_seen_subcommand_from get list' -l json -d 'Print JSON'
complete -c accel-ctk -n '__accel_ctk_in create-nodes' -l load-modules -d 'Load the kernel modules first'
complete -c accel-ctk -n '__accel_ctk_in create-nodes' -l dry-run -d 'Show the changes without making them'
complete -c accel-ctk -n '__accel_ctk_in cdi; and not __fish_seen_subcommand_from generate list' -a 'generate list'
complete -c accel-ctk -n '__accel_ctk_in cdi' -l spec-dir -xa '(__fish_complete_directories)' -d 'Where to look'
complete -c accel-ctk -n '__accel_ctk_in cdi' -l defer -d "Write no kind that another tool's file defines"
complete -c accel-ctk -n '__accel_ctk_in cdi' -l output-dir -xa '(__fish_complete_directories)' -d 'Where to write'
complete -c accel-ctk -n '__accel_ctk_in exec' -a 'apptainer singularity'
complete -c accel-ctk -n '__accel_ctk_in snapshot' -s o -l output -rF -d 'Where to write'
complete -c accel-ctk -n '__accel_ctk_in wait' -l timeout -x -d 'Give up after so many seconds'
