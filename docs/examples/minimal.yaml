# One disk, on loopback over RDMA and TCP. The image is created beside this file.
subsystems:
  - nqn: nqn.2026-01.io.example:disk
    namespaces:
      - path: disk.img
        size: 1G
