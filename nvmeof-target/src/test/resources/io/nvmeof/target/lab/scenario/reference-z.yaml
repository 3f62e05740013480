# Experiments that were also run on the ns-3 model bobzhuyb/ns3-rdma, by DCQCN's author, at e8a27d02.
# ReferenceTest has its figures. Each xoff is where that model's own rule settles.
version: 1
warm-up: 30ms
duration: 40ms
link: {rate: 40G, delay: 1us, mtu: 1500}
switch: {buffer: 9000000, ecn: {kmin: 5150, kmax: 206000, pmax: 0.01}}
nic: {dcqcn: {preset: paper, min-rate: 100M}}
workload: {host: reader, rw: read, bs: 64k, depth: 128}
hosts: [reader]
targets: [t1..16]
switches: [tor]
links: [reader -- tor, t1..16 -- tor]
variants:
  2 to 1: {switch: {pfc: {xoff: 1997575, xon: 1995403}}, workloads: {incast: {target: t1..2}}}
  16 to 1: {switch: {pfc: {xoff: 256498, xon: 254326}}, workloads: {incast: {target: t1..16}}}
