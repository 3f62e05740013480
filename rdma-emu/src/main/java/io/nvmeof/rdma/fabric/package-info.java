/**
 * A model of Converged Ethernet: cables, switches with PFC, ECN and ETS, and ports that devices use as their links. It
 * carries packets, and knows nothing of what they mean. Internal.
 */
@NullMarked
package io.nvmeof.rdma.fabric;

import org.jspecify.annotations.NullMarked;
