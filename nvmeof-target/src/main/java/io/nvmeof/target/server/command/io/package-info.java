/** The I/O commands. Those on blocks run on their queue's reactor. Internal. */
@NullMarked
package io.nvmeof.target.server.command.io;

import org.jspecify.annotations.NullMarked;
