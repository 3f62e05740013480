/** Decides which disk an image is, and keeps the sidecar that says so. Internal. */
@NullMarked
package io.nvmeof.block.identity;

import org.jspecify.annotations.NullMarked;
