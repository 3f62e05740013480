/** {@code nvmeof serve}: turns options and a file into a configuration, and runs it. Internal. */
@NullMarked
package io.nvmeof.target.app.cli.serve;

import org.jspecify.annotations.NullMarked;
