# A sweep of Kmax, the queue depth from which a switch marks every packet, with three seeds for each value.
#   Too low:  the queue is nearly empty, but the link idles, and the probe's own packets are marked and slowed.
#   Between:  the probe is quickest, for about 4 % of the bulk throughput. See the curves of the probe's latency.
#   Too high: the queue reaches PFC's threshold first, and DCQCN is little better than PFC alone.
version: 1
title: How early should a switch mark?
description: >
  Eight targets feed one reader under DCQCN, while a probe makes small reads through the same port. Marking too early
  leaves the link idle and slows the probe down too. Marking too late fills the link, but the probe waits in the queue.
warm-up: 60ms
duration: 40ms

link: {rate: 25G, delay: 1us}
switch: {pfc: {xoff: 256KiB}, ecn: {kmin: 5k, pmax: 1%}}
nic: {dcqcn: on}

hosts: [reader]
targets: [t1..8, small]
switches: [tor]
links: [reader -- tor, t1..8 -- tor, small -- tor]

workloads:
  bulk: {host: reader, target: t1..8, rw: read, bs: 64k, depth: 4}
  probe: {host: reader, target: small, bs: 4k, depth: 1}

sweep:
  switch.ecn.kmax: [10k, 40k, 160k, 640k, 2560k]
  seed: 1..3

variants:
  DCQCN:
  PFC alone: {switch: {ecn: off}}
