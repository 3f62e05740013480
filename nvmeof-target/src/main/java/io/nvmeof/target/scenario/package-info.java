/** Experiments on a simulated fabric: their files, and their runs with real hosts and targets. Internal. */
@NullMarked
package io.nvmeof.target.scenario;

import org.jspecify.annotations.NullMarked;
