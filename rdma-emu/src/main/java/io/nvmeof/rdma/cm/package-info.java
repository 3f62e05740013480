/** Sets up and ends connections over QP1, as Linux's RDMA CM does for IP addresses and ports. Public API. */
@NullMarked
package io.nvmeof.rdma.cm;

import org.jspecify.annotations.NullMarked;
