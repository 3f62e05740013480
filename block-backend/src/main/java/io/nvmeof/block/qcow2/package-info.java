/**
 * QEMU's thin image format, as a store on top of two others: the image's file and its backing image. Internal.
 *
 * <p>A change reaches the file before it completes, so a kill loses none. A power cut keeps any subset of the writes
 * since the last sync, so three rules make every subset a sound image, at worst with leaked clusters:
 *
 * <ol>
 *   <li>A cluster is counted as used, and holds zeros, durably before any table points to it.
 *   <li>A copy of old data is durable before a table points to it.
 *   <li>A cluster is counted as free only once it is durable that no table points to it.
 * </ol>
 */
@NullMarked
package io.nvmeof.block.qcow2;

import org.jspecify.annotations.NullMarked;
