/** What the implementations of a link share. Internal. */
@NullMarked
package io.nvmeof.rdma.link.base;

import org.jspecify.annotations.NullMarked;
