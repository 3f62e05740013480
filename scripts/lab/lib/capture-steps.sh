# shellcheck shell=bash
# Captures and a trace of a Linux host, with tshark and jq as their readers. The lab needs --mtu 4200: Wireshark 4.0
# calls a log page malformed if it takes several packets, whichever target sends it.
# shellcheck source=scripts/lab/lib/ctl.sh
source "${BASH_SOURCE[0]%/*}/ctl.sh"

# The limit leaves room for attach_while_captured, and ends the capture in whatever the guest does next.
start_capturing_target() {
  cat >target.yaml <<END
version: 1
ports: [{listen: "rdma://192.0.2.1"}, {listen: "rdma://[2001:db8::1]"}, {listen: "tcp://192.0.2.1"}]
subsystems: [{nqn: "$lab_nqn", allow-any-host: true, namespaces: [{path: disk.img, size: 256M}]}]
faults: [{action: latency, opcode: flush, delay: 1ms}, {action: ecn-mark, direction: in, nth: 20}]
END
  start_target --config target.yaml --api "$api" --capture attach.pcapng --capture-limit 12M --trace attach.jsonl
}

# In the guest.
attach_while_captured() {
  local path
  for path in rdma/192.0.2.1 rdma/2001:db8::1 tcp/192.0.2.1; do
    nvme connect -t "${path%/*}" -a "${path#*/}" -s 4420 -n $lab_nqn
    await_disk
    write_pattern
    expect_pattern
    nvme disconnect-all
    await 20 "the disk to go" test ! -e /sys/class/nvme-subsystem/nvme-subsys0
  done
}

# In the guest, while it has a path over each transport and takes them in turns.
capture_late() {
  ctl capture start
  dd if=/dev/nvme0n1 of=/dev/null bs=4k count=16 iflag=direct status=none
}
guest_helpers+=(attach_while_captured capture_late)

# usage: decode CAPTURE
# Leaves a line for each packet in the file `decoded`: its protocols, its summary and its comments.
decode() {
  tshark -r "$1" -o{ip,udp,tcp}.check_checksum:TRUE -T fields \
    -e frame.protocols -e _ws.col.Info -e frame.comment -e frame.interface_name -e _ws.expert.message \
    >decoded 2>tshark.err || die "tshark cannot read $1:" "$(cat tshark.err)"
  ! grep -m 3 -iE 'malformed|bad checksum|not captured|TCP (Retrans|Out-Of)' decoded ||
    die "tshark objects to these packets of $1."
}

# usage: expect_decoded PATTERN...
expect_decoded() {
  local pattern
  for pattern; do
    grep -qE "$pattern" decoded || die "tshark decoded no packet like '$pattern'."
  done
}

stop_target_and_decode() {
  local protocol
  "$root/scripts/nvmeof" ctl --api "$api" capture download late.pcapng >/dev/null
  stop_target
  grep -q 'ended at its size limit' target.err || die "the first capture did not reach its limit."

  decode attach.pcapng
  for protocol in :ip:udp:infiniband:nvme-rdma :ipv6:udp:infiniband:nvme-rdma :ip:tcp:nvme-tcp; do
    expect_decoded "$protocol.*NVMe(OF)? "{Connect,Identify,Read,Write} "$protocol.*CQE for "{Read,Write}
  done
  expect_decoded 'infiniband.*fault .*ecn-mark' 'infiniband.*fault .*latency' ':tcp.*fault .*latency'
  echo "ok    tshark decodes our capture of an attach over RDMA and TCP, with the faults' comments"

  decode late.pcapng
  expect_decoded ':nvme-'{rdma,tcp}'.*NVMe '{,'CQE for '}Read
  echo "ok    tshark decodes a capture that began after the host had connected"

  jq -se 'map(select(.opcode == "write" and .status == 0 and ."first-block" < 2048))
    | group_by(.transport) | map(map(.blocks) | add) == [4096, 2048]' attach.jsonl >/dev/null ||
    die "the trace does not have the MiB that was written over each path."
  echo "ok    the trace has the host's writes"

  "$root/scripts/nvmeof" sim "$root/nvmeof-target/scenarios/roce-versions.yaml" \
    --capture sim.pcapng --capture-limit 1M >sim.out 2>&1 || die "sim failed:" "$(cat sim.out)"
  decode sim.pcapng
  expect_decoded ':udp:infiniband.*NVMe Read.*RoCEv2/far' 'ethertype:infiniband.*NVMe Read.*RoCEv1/near'
  echo "ok    tshark decodes a simulation's RoCEv2 and RoCEv1"
}
