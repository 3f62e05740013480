/** The admin commands, which run on the control loop. Internal. */
@NullMarked
package io.nvmeof.target.server.command.admin;

import org.jspecify.annotations.NullMarked;
