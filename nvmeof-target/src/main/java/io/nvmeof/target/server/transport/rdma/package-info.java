/** NVMe over RDMA: one reliable connection for each queue. Internal. */
@NullMarked
package io.nvmeof.target.server.transport.rdma;

import org.jspecify.annotations.NullMarked;
