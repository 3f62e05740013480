# One broken adapter can stop a lossless network, as Guo et al. saw in "RDMA over Commodity Ethernet at Scale",
# SIGCOMM 2016. It pauses its switch without end, the switch's queue fills, and the pauses spread to the trunk.
# A watchdog empties the stuck queue, which costs the broken host its data and frees everyone else.
version: 1
title: A pause storm
description: >
  An adapter sends pause frames without end. A flow that only shares a trunk with it stops too, unless the switches
  have a watchdog.
warm-up: 2ms
duration: 20ms

link: {rate: 25G}
switch: {pfc: on}
workload: {rw: read, bs: 64k, depth: 16}

hosts: [broken, bystander]
targets: [t1..2]
switches: [left, right]
links:
  t1..2 -- left:
  left -- right: {rate: 100G}
  broken -- right:
  bystander -- right:

workloads:
  stuck: {host: broken, target: t1}
  victim: {host: bystander, target: t2}

variants:
  healthy:
  storm:
    hosts: {broken: {pause-storm: {at: 1ms, for: 30ms}}}
  storm + watchdog:
    hosts: {broken: {pause-storm: {at: 1ms, for: 30ms}}}
    switches: {right: {pfc: {watchdog: 30us}}}
