/** The JUnit 5 extension. Start at {@link io.nvmeof.target.junit.NvmeTarget}. Public API. */
@NullMarked
package io.nvmeof.target.junit;

import org.jspecify.annotations.NullMarked;
