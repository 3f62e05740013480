# Fast optics get about one bit in 10,000 wrong, and Ethernet is built for that: RS(544,514) forward error correction
# repairs up to 15 of the 544 symbols of each codeword. It costs about 76 ns on each crossing at 400 Gb/s.
#   The price: compare the median latency of the probe, whose own link is clean, in the first two variants.
#   The gain:  without FEC, a raw rate of 1e-6 costs 3 % of the frames. With it, 2.4e-4 costs none.
#   The cliff: at six times that rate the link is as good as lost. Little is dropped until shortly before,
#              which is why operators watch the count of corrected symbols and not that of lost frames.
version: 1
title: Forward error correction and its cliff
description: >
  One reader fills a 400 Gb/s link while its raw bit error rate rises. FEC hides the errors for a little delay, until it
  suddenly cannot. A probe on a clean link of its own shows the delay.
warm-up: 200us
duration: 10ms

link: {rate: 400G, length: 100m, fec: on}
switch: {pfc: on}
nic: {min-timeout: 200us}

hosts: [gpu, prober]
targets: [flash, echo]
switches: [tor]
links: [gpu -- tor, flash -- tor, prober -- tor, echo -- tor]

workloads:
  reads: {host: gpu, target: flash, rw: read, bs: 128k, depth: 8}
  probe: {host: prober, target: echo, bs: 512, depth: 1}

variants:
  no FEC, 1e-6:
    link: {fec: off}
    links: {flash -- tor: {bit-error-rate: 1e-6}}
  2.4e-4:
    links: {flash -- tor: {bit-error-rate: 2.4e-4}}
  8e-4:
    links: {flash -- tor: {bit-error-rate: 8e-4}}
  1.2e-3:
    links: {flash -- tor: {bit-error-rate: 1.2e-3}}
  1.5e-3:
    links: {flash -- tor: {bit-error-rate: 1.5e-3}}
