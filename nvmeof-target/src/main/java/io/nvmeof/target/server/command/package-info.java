/**
 * Routes a queue's requests to their commands, and gives those what they work with. Internal.
 */
@NullMarked
package io.nvmeof.target.server.command;

import org.jspecify.annotations.NullMarked;
