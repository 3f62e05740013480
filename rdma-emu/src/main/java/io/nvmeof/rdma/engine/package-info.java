/**
 * The reliable-connected transport behind the verbs API. It has no socket and no clock: its loop supplies the time,
 * its link pushes frames in, and packets are pulled out at the end of each turn. {@code SoftDevice} and
 * {@code DeviceOptions} are public API.
 */
@NullMarked
package io.nvmeof.rdma.engine;

import org.jspecify.annotations.NullMarked;
