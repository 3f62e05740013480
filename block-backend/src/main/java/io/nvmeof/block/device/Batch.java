package io.nvmeof.block.device;

import io.nvmeof.block.api.BlockIoQueue;
import io.nvmeof.block.store.Burst;

/** A worker's reusable queues. All are empty between jobs. */
final class Batch {
    /** Taken from a {@link WorkQueue}, and still to be done. */
    final BlockIoQueue waiting = new BlockIoQueue();
    /** Ready to go back to their channels. */
    final BlockIoQueue completed = new BlockIoQueue();
    /** Done, but owed a sync. */
    final BlockIoQueue unsynced = new BlockIoQueue();

    /** Reads that a change has met. */
    final BlockIoQueue torn = new BlockIoQueue();

    /** The writes that are being done. */
    final Burst writes = new Burst();
}
