/** What several commands share: how options are read, and how results and failures are printed. Internal. */
@NullMarked
package io.nvmeof.target.app.cli.shared;

import org.jspecify.annotations.NullMarked;
