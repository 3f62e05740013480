# Eight hosts average their gradients in a ring, compute, and do it again. One of them also loads data from storage.
#   alone:       what a round takes on an idle network.
#   one queue:   the reads fill the queue of that one host's port. Each step of the ring passes through it, so all
#                eight hosts wait.
#   own queue:   training is in priority 5, with nine tenths of the link when it wants them. The reads get the time in
#                which the hosts compute.
version: 1
title: Training beside storage
description: >
  A ring all-reduce is as slow as its slowest link, so one host that reads from storage holds up all eight. A priority
  of its own gives training back nearly all of its speed.
warm-up: 2ms
duration: 20ms

link: {rate: 100G, delay: 1us}
switch: {pfc: {priorities: [3, 5]}}

hosts: [gpu1..8]
targets: [data1..4]
switches: [tor]
links:
  - gpu1..8 -- tor
  - data1..4 -- tor

workloads:
  loading: {host: gpu1, target: data1..4, rw: read, bs: 128k, depth: 8}
  training: {pattern: all-reduce, host: gpu1..8, size: 2MiB, gap: 500us}

variants:
  alone:
    workloads: {loading: off}
  one queue:
  own queue:
    switch: {weights: {3: 10, 5: 90}}
    workloads: {training: {dscp: 40}}
