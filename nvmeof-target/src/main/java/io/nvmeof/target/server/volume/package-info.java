/** Disks with their durable state, and each reactor's channel to them. Internal. */
@NullMarked
package io.nvmeof.target.server.volume;

import org.jspecify.annotations.NullMarked;
