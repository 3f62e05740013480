/** The emulated network between a target and its real hosts. Public API. */
@NullMarked
package io.nvmeof.target.fabric;

import org.jspecify.annotations.NullMarked;
