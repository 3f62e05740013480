/** Thin disks, snapshots and clones in a target's data folder. Public API. */
@NullMarked
package io.nvmeof.target.volume;

import org.jspecify.annotations.NullMarked;
