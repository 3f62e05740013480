/** The model of a lossy, slow link, and the copies of frames that wait in it. Internal. */
@NullMarked
package io.nvmeof.rdma.link.cable;

import org.jspecify.annotations.NullMarked;
