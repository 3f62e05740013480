/** What the links that carry real bytes share in reading them. Internal. */
@NullMarked
package io.nvmeof.rdma.link.codec;

import org.jspecify.annotations.NullMarked;
