/**
 * What each NVMe command does. I/O commands run on their queue's reactor, admin commands on the control loop. Internal.
 */
@NullMarked
package io.nvmeof.target.server.command;

import org.jspecify.annotations.NullMarked;
