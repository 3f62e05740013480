package io.nvmeof.rdma.cm;

import io.nvmeof.rdma.Gid;

/** The two addresses of a connection, as one end sees them. */
record Route(Gid local, Gid remote) {}
