/** The commands that connect to a target as a host: discover, identify, perf, copy-in and copy-out. Internal. */
@NullMarked
package io.nvmeof.target.app.cli.initiator;

import org.jspecify.annotations.NullMarked;
