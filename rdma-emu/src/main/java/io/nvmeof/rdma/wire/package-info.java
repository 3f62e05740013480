/** RoCE's transport headers and checksum. Fields are big-endian. Internal. */
@NullMarked
package io.nvmeof.rdma.wire;

import org.jspecify.annotations.NullMarked;
