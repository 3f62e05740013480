/**
 * Makes captures and traces. Reactors copy what they see into a ring, and a thread of each recording formats and writes
 * it. Internal.
 */
@NullMarked
package io.nvmeof.target.lab.capture;

import org.jspecify.annotations.NullMarked;
