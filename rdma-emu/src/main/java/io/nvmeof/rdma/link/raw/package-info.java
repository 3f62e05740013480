/** RoCEv1 on raw Ethernet, with priority flow control. Public API. */
@NullMarked
package io.nvmeof.rdma.link.raw;

import org.jspecify.annotations.NullMarked;
