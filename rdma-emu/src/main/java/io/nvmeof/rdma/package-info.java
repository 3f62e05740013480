/** Addresses, MTUs and counters, which every layer shares. Public API. */
@NullMarked
package io.nvmeof.rdma;

import org.jspecify.annotations.NullMarked;
