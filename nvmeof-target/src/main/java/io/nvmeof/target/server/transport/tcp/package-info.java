/** The target's binding to NVMe/TCP. Internal. */
@NullMarked
package io.nvmeof.target.server.transport.tcp;

import org.jspecify.annotations.NullMarked;
