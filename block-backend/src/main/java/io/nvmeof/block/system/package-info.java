/** System calls and open files, and their failures in words for the user. Internal. */
@NullMarked
package io.nvmeof.block.system;

import org.jspecify.annotations.NullMarked;
