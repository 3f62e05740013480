/** What a program hands to a device: registered memory, and queues of work on it. Internal. */
@NullMarked
package io.nvmeof.rdma.engine.work;

import org.jspecify.annotations.NullMarked;
