/** What carries a device's packets. Public API. */
@NullMarked
package io.nvmeof.rdma.link;

import org.jspecify.annotations.NullMarked;
