/** Joins the target's parts, with no thread or socket of its own. Internal. */
@NullMarked
package io.nvmeof.target.server;

import org.jspecify.annotations.NullMarked;
