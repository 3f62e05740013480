# Two paths, each preferred for one of two disks, and a host that must authenticate.
version: 1
reactors: 2
limits:
  queue-entries: 128
ports:
  - id: 1
    listen: rdma://192.0.2.1:4420
    ana: {2: non-optimized}
  - id: 2
    listen: tcp://192.0.2.1:4420
    ana: {1: non-optimized}
hosts:
  - nqn: nqn.2026-01.io.example:host
    # Make your own with `nvme gen-dhchap-key`.
    key: "DHHC-1:00:YW4gZXhhbXBsZSwgYW5kIG5vIHNlY3JldCBhdCBhbGwEgCFQ:"
    hash: sha384
    dh-group: ffdhe3072
subsystems:
  - nqn: nqn.2026-01.io.example:database
    serial: "0123"
    model: Example array
    allowed-hosts: [nqn.2026-01.io.example:host]
    namespaces:
      - path: tables.img
        size: 100G
        block-size: 4096
        uuid: 6f1c2a9e-83b4-4d57-a0c1-52e97b3d48fa
      - path: journal.img
        size: 8G
        ana-group: 2
  - nqn: nqn.2026-01.io.example:scratch
    ports: [2]
    allowed-hosts: [nqn.2026-01.io.example:host]
    namespaces:
      - backend: memory
        size: 256M
referrals:
  - name: second-site
    address: tcp://192.0.2.2:8009
