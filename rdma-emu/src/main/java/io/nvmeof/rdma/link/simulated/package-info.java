/** Links in virtual time that misbehave in repeatable ways. Public API. */
@NullMarked
package io.nvmeof.rdma.link.simulated;

import org.jspecify.annotations.NullMarked;
