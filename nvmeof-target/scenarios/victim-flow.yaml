# The two flaws of PFC in Zhu et al., "Congestion Control for Large-Scale RDMA Deployments", SIGCOMM 2015.
#   Unfairness: PFC pauses ports, not flows. Four targets share the trunk's port and the fifth has its own,
#               so the fifth gets half of the reader's link. See the plot of shares.
#   The victim: it shares only the trunk, which has room to spare, but the trunk's pauses hold it up too.
# DCQCN slows just the flows that congest the reader's link, so the shares even out and the victim recovers.
# It must act before PFC does: with an xoff of 128KiB, below the Kmax of ECN, the pauses and the victim remain.
version: 1
title: PFC's unfairness and its victim flow
description: >
  Five targets congest one reader. Under PFC alone the nearest target takes half of its link, and a flow that never
  touches that link is slowed to a crawl. DCQCN cures both.
warm-up: 50ms
duration: 50ms

link: {rate: 40G, delay: 1us}
switch: {pfc: {xoff: 512KiB}}
workload: {rw: read, bs: 64k, depth: 16}

hosts: [reader, bystander]
targets: [t1..5, other]
switches: [left, right]
links:
  t1..4 -- left:
  other -- left:
  left -- right: {rate: 100G}
  t5 -- right:
  reader -- right:
  bystander -- right:

workloads:
  incast: {host: reader, target: t1..5}
  victim: {host: bystander, target: other}

# With serve --fabric, the real target takes the place of 'other', and any real host is the victim.
live: {target: other, hosts: {bystander: any}, time-scale: 200}

variants:
  PFC:
  PFC + DCQCN:
    switch: {ecn: on}
    nic: {dcqcn: on}
