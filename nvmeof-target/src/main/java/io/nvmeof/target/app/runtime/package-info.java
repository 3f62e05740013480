/** Puts a target together, on threads and sockets or on a loop of the caller's. Internal. */
@NullMarked
package io.nvmeof.target.app.runtime;

import org.jspecify.annotations.NullMarked;
