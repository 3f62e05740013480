# One flipped bit costs a frame of 33,000 bits, and go-back-N then repeats all that was sent in a round trip:
# at 800 Gb/s over 100 m that is dozens of frames. PFC is no help, since no buffer overflows.
# The rates are those left after forward error correction. Ethernet asks for 1e-13 at this speed.
# See the tail grow first, then throughput fall while the link stays busy, and at last timeouts leave it idle.
version: 1
title: An 800 Gb/s link as its optics fail
description: >
  One reader fills an 800 Gb/s link while the bit error rate rises. Each error wastes a round trip's worth of data, and
  now and then costs a timeout.
warm-up: 200us
duration: 10ms

link: {rate: 800G, length: 100m, delay: 250ns}
switch: {pfc: on}
nic: {min-timeout: 200us}

hosts: [gpu]
targets: [flash]
switches: [tor]
links:
  - gpu -- tor
  - flash -- tor

workloads:
  reads: {host: gpu, target: flash, rw: read, bs: 128k, depth: 8}

variants:
  1e-13:
    links: {flash -- tor: {bit-error-rate: 1e-13}}
  1e-9:
    links: {flash -- tor: {bit-error-rate: 1e-9}}
  1e-8:
    links: {flash -- tor: {bit-error-rate: 1e-8}}
  1e-7:
    links: {flash -- tor: {bit-error-rate: 1e-7}}
  1e-6:
    links: {flash -- tor: {bit-error-rate: 1e-6}}
