/** NVMe/TCP as both the target and the initiator speak it: the byte stream, framing and digests. Internal. */
@NullMarked
package io.nvmeof.target.protocol.tcp;

import org.jspecify.annotations.NullMarked;
