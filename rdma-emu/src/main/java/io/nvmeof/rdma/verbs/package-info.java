/**
 * The verbs API. A device and everything made from it belong to the device's loop. A caller's mistake throws at once;
 * a peer's mistake arrives as a completion status. Public API.
 */
@NullMarked
package io.nvmeof.rdma.verbs;

import org.jspecify.annotations.NullMarked;
