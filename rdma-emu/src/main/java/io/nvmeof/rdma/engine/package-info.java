/**
 * The reliable-connected transport behind the verbs API. It has no socket and no clock: its loop supplies the time,
 * its link pushes frames in, and packets are pulled out at the end of each turn. {@code SoftDevice} and
 * {@code DeviceOptions} are public API.
 *
 * <p>"IBA" cites volume 1 of the InfiniBand Architecture Specification, by section or by compliance statement.
 */
@NullMarked
package io.nvmeof.rdma.engine;

import org.jspecify.annotations.NullMarked;
