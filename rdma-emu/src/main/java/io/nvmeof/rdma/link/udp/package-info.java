/** RoCEv2 on ordinary Linux UDP sockets. Public API. */
@NullMarked
package io.nvmeof.rdma.link.udp;

import org.jspecify.annotations.NullMarked;
