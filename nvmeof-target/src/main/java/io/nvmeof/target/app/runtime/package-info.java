/**
 * Runs a target on threads and sockets, and changes it from one configuration to the next. Internal.
 */
@NullMarked
package io.nvmeof.target.app.runtime;

import org.jspecify.annotations.NullMarked;
