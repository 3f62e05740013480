/** Runs a target inside a Java program. Start at {@link io.nvmeof.target.embed.EmbeddedTarget}. Public API. */
@NullMarked
package io.nvmeof.target.embed;

import org.jspecify.annotations.NullMarked;
