/** What a target is told to serve, as immutable values that are always valid. Internal. */
@NullMarked
package io.nvmeof.target.server.model;

import org.jspecify.annotations.NullMarked;
