# RoCEv1 puts InfiniBand's global route header straight into an Ethernet frame, and RoCEv2 uses IP and UDP instead.
# Within one rack both work, and v1 is a little slower, since its header is 12 bytes longer than IPv4's and UDP's.
# A router forwards only IP, so the v1 host never reaches the far rack. That is reported before the run,
# and 'run-anyway' lets it be seen.
version: 1
title: RoCEv1 and RoCEv2 across a router
description: >
  Each host reads from one target: one in its own rack, and one beyond a router. RoCEv2 reaches both, and RoCEv1 only
  the near one.
warm-up: 1ms
duration: 10ms

link: {rate: 25G, delay: 1us, mtu: 1500}
nic: {vlan: true}
switch: {pfc: on}
workload: {rw: read, bs: 64k, depth: 4}

hosts: [h1, h2]
targets: [near, far]
switches: [rack1, rack2]
routers: [gateway]
links:
  - h1..2 -- rack1
  - near -- rack1
  - far -- rack2
  - rack1..2 -- gateway

workloads:
  same rack: {host: h1, target: near}
  across the router: {host: h2, target: far}

variants:
  RoCEv2:
  RoCEv1:
    nic: {roce: v1}
    run-anyway: true
