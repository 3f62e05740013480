/** Single-threaded event loops, in real or virtual time. Public API. */
@NullMarked
package io.nvmeof.rdma.loop;

import org.jspecify.annotations.NullMarked;
