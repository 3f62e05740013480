# Experiments that were also run on the ns-3 model alibaba-edu/High-Precision-Congestion-Control, at 9f4be2a9.
# It pauses a port at 1/8 of the free buffer. ReferenceTest has its figures.
version: 1
warm-up: 10ms
duration: 20ms
link: {rate: 100G, delay: 1us, mtu: 1500}
switch: {buffer: 32MiB, pfc: {alpha: 1/8}, ecn: {kmin: 400000, kmax: 1600000, pmax: 0.2}}
nic:
  dcqcn:
    preset: connect-x
    gain: 0.00390625
    alpha-period: 1us
    reduce-period: 4us
    increase-period: 300us
    byte-counter: 1GiB
    fast-recovery-rounds: 1
    additive-increase: 20M
    hyper-increase: 200M
    min-rate: 1G
    cnp-spacing: 0us
workload: {host: reader, rw: read, bs: 64k, depth: 128}
hosts: [reader]
targets: [t1..16]
switches: [tor]
links: [reader -- tor, t1..16 -- tor]
variants:
  one flow: {warm-up: 200us, duration: 2ms, workloads: {incast: {target: t1}}}
  2 to 1: {workloads: {incast: {target: t1..2}}}
  16 to 1: {workloads: {incast: {target: t1..16}}}
  16 to 1 with PFC alone: {warm-up: 15ms, duration: 10ms, nic: {dcqcn: off}, workloads: {incast: {target: t1..16}}}
