/** Where the bytes are: in a file, a mapping of one, or memory. Internal. */
@NullMarked
package io.nvmeof.block.store;

import org.jspecify.annotations.NullMarked;
