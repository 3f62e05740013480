# HPCC and TIMELY, as they were also run on alibaba-edu/High-Precision-Congestion-Control at 9f4be2a9, with the settings
# of its run.py at 100G and a maximum stage of 5. ReferenceTest has its figures.
version: 1
warm-up: 2ms
duration: 5ms
link: {rate: 100G, delay: 1us, mtu: 1500}
switch: {buffer: 32MiB, pfc: {alpha: 1/8}}
nic: {hpcc: {min-rate: 1G}}
workload: {host: reader, rw: read, bs: 64k, depth: 64}
hosts: [reader]
targets: [t1..16]
switches: [tor]
links: [reader -- tor, t1..16 -- tor]
variants:
  HPCC, 2 to 1: {workloads: {incast: {target: t1..2}}}
  HPCC, 16 to 1: {workloads: {incast: {target: t1..16, depth: 8}}}
  TIMELY, 2 to 1: {warm-up: 10ms, duration: 20ms, nic: {hpcc: off, timely: on}, workloads: {incast: {target: t1..2}}}
  TIMELY, 16 to 1: {warm-up: 10ms, duration: 20ms, nic: {hpcc: off, timely: on}, workloads: {incast: {target: t1..16}}}
