/** A place in front of a link, where packets are watched and tampered with. Internal. */
@NullMarked
package io.nvmeof.rdma.link.tap;

import org.jspecify.annotations.NullMarked;
