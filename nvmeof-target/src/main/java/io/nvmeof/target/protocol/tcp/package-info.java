/** Framing and digests of NVMe/TCP, for both the target and the initiator. Internal. */
@NullMarked
package io.nvmeof.target.protocol.tcp;

import org.jspecify.annotations.NullMarked;
