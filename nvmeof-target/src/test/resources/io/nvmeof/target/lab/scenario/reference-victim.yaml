# The victim flow under PFC alone, as it was run on the models of reference-h.yaml and reference-z.yaml.
version: 1
warm-up: 15ms
duration: 15ms
link: {rate: 40G, delay: 1us, mtu: 1500}
switch: {buffer: 32MiB, pfc: {alpha: 1/8}}
workload: {rw: read, bs: 64k, depth: 128}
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
variants:
  H with one rule:
  H with its own thresholds:
    switches:
      left: {ports: {right: {pfc: {alpha: 1/2}}}}
      right: {ports: {left: {pfc: {alpha: 1/2}}}}
  Z: {warm-up: 2ms, duration: 10ms, switch: {buffer: 9000000, pfc: {alpha: off, xoff: 20600, xon: 18540}}}
