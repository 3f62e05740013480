/**
 * Asynchronous block devices. A caller's mistake, such as a buffer that is too small, throws at once; whatever a host
 * or the storage can cause arrives as a status. Public API, except what is marked "For devices".
 */
@NullMarked
package io.nvmeof.block.api;

import org.jspecify.annotations.NullMarked;
