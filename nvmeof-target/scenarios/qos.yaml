# Small reads wait behind bulk data in the queue of the host's port, unless they have a queue of their own.
#   no QoS: both are in priority 3, and a 4 KiB read takes as long as that whole queue.
#   ETS:    the small reads are in priority 5, with a tenth of the link, and wait only for their turn.
#   strict: priority 5 always goes first. It waits for one frame at most, but it could starve the rest.
version: 1
title: Small reads beside bulk traffic
description: >
  A database's 4 KiB reads share a 100 Gb/s link with a backup. A priority of their own cuts their latency to nearly
  that of an idle network, and costs the backup only the bandwidth that they then use.
warm-up: 2ms
duration: 30ms

link: {rate: 100G, delay: 1us}
switch: {pfc: {priorities: [3, 5]}}

hosts: [server]
targets: [bulk1..4, db]
switches: [tor]
links:
  - server -- tor
  - bulk1..4 -- tor
  - db -- tor

workloads:
  database: {host: server, target: db, rw: randread, bs: 4k, depth: 1, dscp: 26}
  backup: {host: server, target: bulk1..4, rw: read, bs: 128k, depth: 8, dscp: 26}

variants:
  no QoS:
  ETS:
    switch: {weights: {3: 90, 5: 10}}
    workloads: {database: {dscp: 40}}
  strict:
    switch: {strict: [5, 6, 7]}
    workloads: {database: {dscp: 40}}
