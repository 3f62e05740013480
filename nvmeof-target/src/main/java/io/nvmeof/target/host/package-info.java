/**
 * An NVMe over Fabrics initiator for RoCEv2, TCP and in-process links. Start at {@link
 * io.nvmeof.target.host.Initiator}. Public API.
 *
 * <p>Everything runs on one loop. A method whose name ends in {@code Async} may be called from any thread, and its
 * future completes on the loop. Its blocking twin must not be called on the loop, and waits through interrupts, since
 * the caller's memory is in use until it returns; the timeouts in {@link io.nvmeof.target.host.HostOptions} bound it.
 */
@NullMarked
package io.nvmeof.target.host;

import org.jspecify.annotations.NullMarked;
