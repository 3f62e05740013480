# /etc/nvmeof/target.yaml, for nvmeof.service. The keys are in docs/reference/configuration.md.
version: 1
# Put this machine's address here to let other machines attach, and then choose below which of them may.
ports:
  - listen: rdma://127.0.0.1:4420
  - listen: tcp://127.0.0.1:4420
subsystems:
  - nqn: nqn.2026-01.io.example:disk
    # Beyond loopback, one of these is required. A host's NQN is in its /etc/nvme/hostnqn. See docs/guides/access.md.
    # allowed-hosts: ['nqn.2026-01.io.example:host']
    # allow-any-host: true
    namespaces:
      - path: /var/lib/nvmeof/disk.img
        size: 1G
