/** {@code nvmeof ctl}: each verb is one request to the API of a running target. Internal. */
@NullMarked
package io.nvmeof.target.app.cli.ctl;

import org.jspecify.annotations.NullMarked;
