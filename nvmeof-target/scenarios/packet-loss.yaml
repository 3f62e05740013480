# RoCE repeats everything from a lost packet on (go-back-N), and notices a loss only when a later packet arrives.
#   lost data:    the next packet reveals the gap, and the repair takes one round trip.
#   lost command: nothing follows it, so the queue stalls for the whole ACK timeout. See the gap in the throughput.
#   The sweep:    a little loss is repaired cheaply. As it rises, timeouts take over and throughput collapses.
version: 1
title: The cost of a lost packet
description: >
  One reader with one command outstanding, on adapters with a fixed ACK timeout of 4 ms. A lost packet costs a round
  trip or a whole timeout, depending on whether another follows it.
duration: 100ms

link: {rate: 25G, delay: 2us}
nic: {adaptive-timeout: off, ack-timeout: 4ms}

hosts: [reader]
targets: [target]
switches: [tor]
links:
  - reader -- tor
  - target -- tor

workloads:
  reads: {host: reader, target: target, rw: randread, bs: 128k, depth: 1}

variants:
  no loss:
  lost data:
    links: {reader -- tor: {lose: {at: 20ms, min-size: 1024}}}
  lost command:
    links: {reader -- tor: {lose: {at: 20ms, min-size: 100, max-size: 200}}}
  0.01%:
    links: {reader -- tor: {loss: 0.01%}}
  0.1%:
    links: {reader -- tor: {loss: 0.1%}}
  1%:
    links: {reader -- tor: {loss: 1%}}
