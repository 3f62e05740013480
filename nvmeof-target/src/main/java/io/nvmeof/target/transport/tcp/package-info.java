/** The target's binding to NVMe/TCP. Internal. */
@NullMarked
package io.nvmeof.target.transport.tcp;

import org.jspecify.annotations.NullMarked;
