/**
 * Subsystems, namespaces and controllers. One loop, the control loop, owns all of it; admin commands are sent there.
 * What reactors read on the data path is immutable or volatile, and says so. Internal.
 */
@NullMarked
package io.nvmeof.target.server.subsystem;

import org.jspecify.annotations.NullMarked;
