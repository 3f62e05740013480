/**
 * Makes a store an asynchronous device: the channels, queues and workers, and the order of changes and syncs.
 * Internal.
 */
@NullMarked
package io.nvmeof.block.device;

import org.jspecify.annotations.NullMarked;
