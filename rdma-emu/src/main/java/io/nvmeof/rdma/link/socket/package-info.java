/** Linux's sockets, for the links that use them. Internal. */
@NullMarked
package io.nvmeof.rdma.link.socket;

import org.jspecify.annotations.NullMarked;
