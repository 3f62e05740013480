/**
 * The capsule processor, which knows neither transports nor particular commands. Every command goes the same way:
 * admit, get a buffer, fetch its data, execute, respond, release. Internal.
 */
@NullMarked
package io.nvmeof.target.server.queue;

import org.jspecify.annotations.NullMarked;
