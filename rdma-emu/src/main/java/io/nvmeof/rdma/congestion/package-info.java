/** How a queue pair reacts to congestion. Public API. */
@NullMarked
package io.nvmeof.rdma.congestion;

import org.jspecify.annotations.NullMarked;
