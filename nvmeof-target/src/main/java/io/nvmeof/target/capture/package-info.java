/** Packet captures and command traces of a running target. Public API. */
@NullMarked
package io.nvmeof.target.capture;

import org.jspecify.annotations.NullMarked;
