/** Single-threaded event loops, in real or virtual time. Public API, except the agenda, which serves the fabric. */
@NullMarked
package io.nvmeof.rdma.loop;

import org.jspecify.annotations.NullMarked;
