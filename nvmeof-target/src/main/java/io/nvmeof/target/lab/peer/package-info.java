/** Servers and clients for Linux's rping and perftest. Internal. */
@NullMarked
package io.nvmeof.target.lab.peer;

import org.jspecify.annotations.NullMarked;
