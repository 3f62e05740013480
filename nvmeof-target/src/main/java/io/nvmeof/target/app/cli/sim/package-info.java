/** {@code nvmeof sim}: runs a scenario and writes its results. Internal. */
@NullMarked
package io.nvmeof.target.app.cli.sim;

import org.jspecify.annotations.NullMarked;
