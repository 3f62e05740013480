package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.engine.work.Work;
import io.nvmeof.rdma.verbs.Operation;

/**
 * What a queue pair may send in one part of a turn. On a link that batches runs, all queue pairs send their data, then
 * their short requests, then the rest, which is mostly ACKs. Packets of equal length are then neighbours.
 */
enum Stage {
    /** READ responses, and long WRITEs and SENDs. */
    DATA,
    SHORT_REQUESTS,
    ALL;

    private static final int LONGEST_SHORT_BYTES = 256;

    boolean takes(Work work) {
        boolean isData = work.operation() != Operation.READ && work.length() > LONGEST_SHORT_BYTES;
        return this == ALL || isData == (this == DATA);
    }
}
