version: 1
reactors: 2
udp:
  socket-buffer: 4194304
  offload: true
limits:
  queue-entries: 256
  io-queues-per-controller: 1024
  queues: 4096
  capsule-memory: 2147483648
  in-capsule-data: 4096
api:
  listen: "127.0.0.1:0"
  data-folder: "."
  host-names: []
ports:
- id: 3
  listen: "tcp://127.0.0.1:0"
  ana:
    "2": "non-optimized"
hosts:
- nqn: "nqn.2026-01.io.example:host"
  key: "DHHC-1:00:YW4gZXhhbXBsZSwgYW5kIG5vIHNlY3JldCBhdCBhbGwEgCFQ:"
  hash: "sha384"
subsystems:
- nqn: "nqn.2026-01.io.example:disk"
  serial: "007"
  allow-any-host: false
  allowed-hosts:
  - "nqn.2026-01.io.example:host"
  namespaces:
  - nsid: 1
    backend: "auto"
    path: "disk.img"
    size: 1048576
    uuid: "11111111-2222-4333-8444-555555555555"
    read-only: false
    ana-group: 2
referrals:
- name: "peer"
  address: "tcp://127.0.0.2:8009"
  remote-port-id: 0
