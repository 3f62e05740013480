/** Experiments on a simulated fabric: their files, their runs with real hosts and targets, and their reports. Internal. */
@NullMarked
package io.nvmeof.target.scenario;

import org.jspecify.annotations.NullMarked;
