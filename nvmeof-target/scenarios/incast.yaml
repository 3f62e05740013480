# Sixteen targets answer one reader at once, so the reader's link is offered sixteen times what it carries.
#   lossy:       the queue overflows. Go-back-N and timeouts make the tail many times longer, and the shares uneven.
#   PFC:         nothing is lost, but the queue stays deep and the targets are paused nearly all the time.
#   PFC + DCQCN: after the first burst the senders slow down. The link stays full, the queue is short, pauses end.
version: 1
title: Sixteen targets feed one reader
description: >
  An incast at 40 Gb/s, as when a training job reads a striped data set. A lossy fabric drops, and its tail latency
  jumps. PFC drops nothing, at the price of deep queues and constant pauses. DCQCN removes those too.
warm-up: 30ms
duration: 70ms

link: {rate: 40G, delay: 1us}
switch: {buffer: 4MiB}

hosts: [reader]
targets: [t1..16]
switches: [tor]
links:
  - reader -- tor
  - t1..16 -- tor

workloads:
  training: {host: reader, target: t1..16, rw: read, bs: 64k, depth: 8}

variants:
  lossy:
  PFC:
    switch: {pfc: on}
  PFC + DCQCN:
    switch: {pfc: on, ecn: on}
    nic: {dcqcn: on}
