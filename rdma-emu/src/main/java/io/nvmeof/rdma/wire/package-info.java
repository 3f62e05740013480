/** RoCE's transport headers and checksum, and the Ethernet and IP around them. Fields are big-endian. Internal. */
@NullMarked
package io.nvmeof.rdma.wire;

import org.jspecify.annotations.NullMarked;
