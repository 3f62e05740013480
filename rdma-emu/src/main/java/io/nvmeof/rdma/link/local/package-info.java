/** Links between devices in one process and on one loop. Public API. */
@NullMarked
package io.nvmeof.rdma.link.local;

import org.jspecify.annotations.NullMarked;
