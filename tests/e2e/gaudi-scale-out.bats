# Multi-node training. Port P of card N is the veth hlNpP, with address 10.N.P.1; its far end is swNpP.
# Each test that takes ports has cards of its own, so that none waits for the kernel to free another's.
# shellcheck disable=SC2016 # The containers' shells expand these.
# shellcheck disable=SC2154 # bats sets stderr.

load vendor-helpers

setup_file() { start_sandbox --host gaudi2-8-ports; }
teardown_file() { stop_sandbox; }

teardown() {
  local id
  stop_sandbox
  SANDBOX=$BATS_FILE_TMPDIR/sandbox
  remove_settings
  for id in $(in_sandbox runc list --quiet); do runtime delete --force "$id"; done
}

LIST_PORTS=(sh -c 'echo $(ls /sys/class/net | grep -E "^(hl|accel)")')
HOST_NETWORK='del(.linux.namespaces[] | select(.type == "network"))'

join_network() { echo "(.linux.namespaces[] | select(.type == \"network\")).path = \"/run/netns/$1\""; }

@test "any user reads both files, which root cannot change, whatever their mode on the host" {
  run_container -e HABANA_VISIBLE_DEVICES=0,4 --user 1000 --jq "$HOST_NETWORK" \
    -- cat /etc/habanalabs/{macAddrInfo,gaudinet}.json
  assert_success
  assert_equal "$(jq -sc '.[0].MAC_ADDR_INFO | map(.PCI_ID, (.MAC_ADDR_LIST | length))' <<<"$output")" \
    '["0000:19:00.0",24,"0000:b3:00.0",24]'
  assert_equal "$(jq -sc '.[0].MAC_ADDR_INFO[1].MAC_ADDR_LIST | [.[8,22,23], (del(.[8,22,23]) | unique[])]' <<<"$output")" \
    '["b0:fd:0b:01:04:08","b0:fd:0b:01:04:16","b0:fd:0b:01:04:17","ff:ff:ff:ff:ff:ff"]'
  assert_contains "$output" "$(in_sandbox cat /etc/habanalabs/gaudinet.json)"

  run_container -e HABANA_VISIBLE_DEVICES=0 --jq "$HOST_NETWORK" \
    -- sh -c 'for f in /etc/habanalabs/*; do echo x >>$f; done 2>&1 | grep -c Read-only'
  assert_output 2
}

@test "an empty or absent gaudinet.json is left out, and the settings can name another" {
  echo | write_in_sandbox /etc/blank.json
  for path in /etc/blank.json /etc/absent.json ""; do
    write_settings <<<"gaudi.network_file = \"$path\""
    run_container -e HABANA_VISIBLE_DEVICES=0 --jq "$HOST_NETWORK" -- ls /etc/habanalabs
    assert_output macAddrInfo.json
  done
  write_in_sandbox /etc/other.json <<<'{"other": 1}'
  write_settings <<<'gaudi.network_file = "/etc/other.json"'
  run_container -e HABANA_VISIBLE_DEVICES=0 --jq "$HOST_NETWORK" -- cat /etc/habanalabs/gaudinet.json
  assert_output '{"other": 1}'
}

@test "a user's own gaudinet.json stays visible" {
  write_in_sandbox /etc/mine.json <<<mine
  run_container -e HABANA_VISIBLE_DEVICES=0 --jq "$HOST_NETWORK" \
    --jq "$(bind_mount /etc/mine.json /etc/habanalabs/gaudinet.json)" -- cat /etc/habanalabs/gaudinet.json
  assert_output mine
  assert_no_warning
}

@test "links in the image do not lead the files onto the host" {
  write_in_sandbox /etc/site/macAddrInfo.json <<<"the host's"
  make_bundle -e HABANA_VISIBLE_DEVICES=0 --jq "$HOST_NETWORK" -- grep -c PCI_ID /etc/habanalabs/macAddrInfo.json
  mkdir "$BUNDLE/rootfs/etc/site"
  ln -s /etc/site "$BUNDLE/rootfs/etc/habanalabs"
  run runtime run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output 1
  assert_equal "$(in_sandbox sh -c 'cat /etc/site/*')" "the host's"
}

@test "a list has 10 entries for the first Gaudi and 24 for a later one; no model or a bad port means no file" {
  local card=/sys/bus/pci/devices/0000:cd:00.0
  in_sandbox rm $card/device_type
  run_container -e HABANA_VISIBLE_DEVICES=7 --jq "$HOST_NETWORK" -- ls /etc/habanalabs
  assert_output gaudinet.json
  assert_contains "$stderr" "Gaudi 7" macAddrInfo.json

  write_in_sandbox $card/device_type <<<"GAUDI4 NEW"
  run_container -e HABANA_VISIBLE_DEVICES=7 --jq "$HOST_NETWORK" -- cat /etc/habanalabs/macAddrInfo.json
  assert_equal "$(jq '.MAC_ADDR_INFO[0].MAC_ADDR_LIST | length' <<<"$output")" 24

  write_in_sandbox $card/device_type <<<"GAUDI SEC"
  run_container -e HABANA_VISIBLE_DEVICES=7 --jq "$HOST_NETWORK" -- ls /etc/habanalabs
  assert_output gaudinet.json
  assert_contains "$stderr" "Gaudi 7" macAddrInfo.json

  in_sandbox rm -r $card/net/hl7p{22,23}
  run_container -e HABANA_VISIBLE_DEVICES=7 --jq "$HOST_NETWORK" -- cat /etc/habanalabs/macAddrInfo.json
  assert_equal "$(jq '.MAC_ADDR_INFO[0].MAC_ADDR_LIST | length' <<<"$output")" 10
}

@test "a port comes with its MAC, MTU, every address and every route but a default one" {
  in_sandbox ip -batch - <<'END'
address add 10.55.0.1/30 dev hl1p8
address add fd00:1::1/64 dev hl1p8 nodad
route add 10.56.0.0/24 dev hl1p8
route add 10.57.0.0/24 via 10.56.0.9 dev hl1p8 metric 7
route add fd00:2::/64 via fd00:1::2 dev hl1p8
route add default via 10.1.8.254 dev hl1p8
END
  run_container -e HABANA_VISIBLE_DEVICES=1 -- sh -c 'ip address show hl1p8; ip route; ip -6 route'
  assert_success
  assert_no_warning
  assert_contains "$output" "mtu 8000" b0:fd:0b:01:01:08 "inet "{10.1.8.1/24,10.55.0.1/30} "inet6 fd00:1::1/64" \
    "10.100.0.0/16 via 10.1."{8,22,23}".254" "10.57.0.0/24 via 10.56.0.9 dev hl1p8  metric 7" "fd00:2::/64 via fd00:1::2"
  refute_contains "$output" "default via"
  assert_contains "$(in_sandbox ip address show hl1p8)" "inet 10.1.8.1/24"
}

@test "only the requested card's ports come, whichever variable asks, and not those that are down" {
  in_sandbox ip link set hl2p23 down
  run_container -e HABANA_VISIBLE_DEVICES=all -e HABANA_VISIBLE_MODULES=7 -- "${LIST_PORTS[@]}"
  assert_output "hl2p22 hl2p8"
  for value in "" void none; do
    run_container -e HABANA_VISIBLE_DEVICES="$value" -- "${LIST_PORTS[@]}"
    assert_output ""
  done
  write_settings <<<'gaudi.scale_out_ports = false'
  run_container -e HABANA_VISIBLE_DEVICES=2 -- "${LIST_PORTS[@]}"
  assert_output ""
}

@test "the hook alone, as Intel's DRA driver registers it, brings the ports and both files" {
  in_sandbox ln -sf /usr/local/bin/accel-container-hook /usr/bin/habana-container-hook
  make_bundle -e HABANA_VISIBLE_DEVICES=7 \
    --jq '.hooks.createRuntime = [{path: "/usr/bin/habana-container-hook", args: ["hook", "createRuntime"]}]' \
    -- sh -c 'ip route | grep -o "via 10.7.8.254"; cd /etc/habanalabs; grep -l -e PCI_ID -e NIC_IP *'
  run --separate-stderr in_sandbox runc run --bundle "$BUNDLE" "$ID" </dev/null
  assert_output "via 10.7.8.254" gaudinet.json macAddrInfo.json
}

@test "host networking changes no interface" {
  local before
  before=$(in_sandbox ip -brief link | cut -d' ' -f1)
  run_container -e HABANA_VISIBLE_DEVICES=all --jq "$HOST_NETWORK" -- ip address show hl0p8
  assert_success
  assert_no_warning
  assert_contains "$output" 10.0.8.1/24
  assert_equal "$(in_sandbox ip -brief link | cut -d' ' -f1)" "$before"
}

@test "a container that restarts in its pod's network finds the same ports" {
  in_sandbox ip netns add pod
  local show=(sh -c 'cat /sys/class/net/hl3p8/ifindex; ls /sys/class/net; ip route | cut -d" " -f1-5') first
  run_container -e HABANA_VISIBLE_DEVICES=3 --jq "$(join_network pod)" -- "${show[@]}"
  assert_success
  assert_contains "$output" "10.100.0.0/16 via 10.3.8.254"
  first=$output
  run_container -e HABANA_VISIBLE_DEVICES=3 --jq "$(join_network pod)" -- "${show[@]}"
  assert_output "$first"
  assert_no_warning
}

@test "a held card's ports are a warning that names it, and are free again once its holder has gone" {
  start_container -e HABANA_VISIBLE_DEVICES=4
  local holder=$ID
  run_container -e HABANA_VISIBLE_DEVICES=4,5 -- "${LIST_PORTS[@]}"
  assert_output "hl5p22 hl5p23 hl5p8"
  assert_contains "$stderr" "no scale-out ports of Gaudi 4, because another container holds that card"
  # Podman makes the network first, and passes its path.
  in_sandbox ip netns add podmans
  run_container -e HABANA_VISIBLE_DEVICES=4 --jq "$(join_network podmans)" -- true
  assert_contains "$stderr" "no scale-out ports of Gaudi 4"
  assert_equal "$(runtime exec "$holder" "${LIST_PORTS[@]}")" "hl4p22 hl4p23 hl4p8"

  runtime delete --force "$holder"
  gets_ports() {
    run_container -e HABANA_VISIBLE_DEVICES=4 -- "${LIST_PORTS[@]}"
    [[ $output == "hl4p22 hl4p23 hl4p8" ]]
  }
  wait_until 60 gets_ports
}

@test "a port in a bridge, or whose name the container has, is a warning with that cause" {
  in_sandbox ip -batch - <<'END'
link add uplink type bridge
link set hl6p8 master uplink
netns add crowded
link add spare type veth peer hl6p22 netns crowded
END
  run_container -e HABANA_VISIBLE_DEVICES=6 --jq "$(join_network crowded)" -- ip address show hl6p23
  assert_success
  assert_contains "$output" 10.6.23.1/24
  assert_contains "$stderr" "hl6p8: the host has it in a bond or a bridge" "hl6p22: the container has another interface"
}

@test "containers on two servers exchange data, directly and through a gateway" {
  local first=$SANDBOX listener
  start_sandbox --host gaudi2-8-ports-peer
  # The switch is a bridge with the gateway's address, and 10.100.0.1 stands for a third server behind it.
  in_sandbox ip link set sw0p22 down name from-peer
  nsenter --net="/proc/$(<"$SANDBOX/pid")/ns/net" ip link set from-peer netns "$(<"$first/pid")"
  SANDBOX=$first in_sandbox sh -ec 'ip netns add switch
    for link in sw0p22 from-peer; do ip link set $link netns switch; done
    ip -netns switch -batch -' <<'END'
link add fabric type bridge
link set sw0p22 master fabric up
link set from-peer master fabric up
link set fabric up
link set lo up
address add 10.0.22.254/24 dev fabric
address add 10.100.0.1/32 dev lo
END
  start_container -e HABANA_VISIBLE_DEVICES=0
  listener=$ID
  start_daemon listener accel-container-runtime exec "$listener" nc -ll -p 5000 -e sh -c 'read -r word; echo "peer got $word"'

  SANDBOX=$first
  start_container -e HABANA_VISIBLE_DEVICES=0
  is_answered() { [[ $(runtime exec "$ID" sh -c 'echo gradients | nc -w 5 10.0.22.2 5000') == "peer got gradients" ]]; }
  wait_until 60 is_answered
  wait_until 60 runtime exec "$ID" ping -c 1 -W 5 10.100.0.1
}
