# One flow across a lossy link, as it was also run with the IRN of conweave-project/conweave-ns3 at 236a801. Its window
# is 3 % more than a round trip, and so is this one. ReferenceTest has its figures.
version: 1
warm-up: 100us
duration: 20ms
link: {rate: 100G, delay: 1us, mtu: 1500}
nic: {selective-repeat: {window: 98k}}
hosts: [receiver]
targets: [sender]
switches: [a, b, c]
links: [sender -- a, a -- b, b -- c, c -- receiver]
workloads:
  flow: {host: receiver, target: sender, rw: read, bs: 1MiB, depth: 4}
variants:
  no loss: {duration: 1ms}
  one in 1000: {duration: 10ms, links: {a -- b: {loss: 1e-3}}}
  one in 100: {links: {a -- b: {loss: 1e-2}}}
