/** Opens images and RAM disks as block devices. Public API. */
@NullMarked
package io.nvmeof.block;

import org.jspecify.annotations.NullMarked;
