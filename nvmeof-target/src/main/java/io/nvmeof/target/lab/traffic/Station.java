package io.nvmeof.target.lab.traffic;

import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.verbs.RetryPolicy;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/** A host's adapter, with the memory that its traffic is sent from and written to. */
public final class Station {
    /** A message goes as WRITEs of this length. */
    static final int BUFFER_BYTES = 64 << 10;

    /** Nobody reads the data, so all hosts share one buffer, which then stays in the processor's cache. */
    public static MemorySegment newBuffer() {
        return Arena.ofAuto().allocate(BUFFER_BYTES);
    }

    final String name;
    final RdmaDevice device;
    final RetryPolicy retry;
    final ProtectionDomain domain;
    final MemoryRegion region;
    final WorkRequest request = new WorkRequest();

    private final ArrayDeque<Inbox> filled = new ArrayDeque<>(0);
    private boolean polls;

    public Station(String name, RdmaDevice device, RetryPolicy retry, MemorySegment buffer) {
        this.name = name;
        this.device = device;
        this.retry = retry;
        domain = device.allocateProtectionDomain();
        region = domain.register(buffer, Access.REMOTE_WRITE);
    }

    /** Makes a completion queue that is emptied in the host's next turn, which allocates nothing. */
    CompletionQueue newCompletionQueue(CompletionQueue.Handler handler) {
        if (!polls) {
            polls = true;
            device.loop().add(_ -> poll());
        }
        return new Inbox(handler).completions;
    }

    private int poll() {
        for (Inbox inbox = filled.poll(); inbox != null; inbox = filled.poll()) {
            inbox.completions.poll(inbox.handler, Integer.MAX_VALUE);
        }
        // What the handlers posted goes out in this same turn.
        return 0;
    }

    private final class Inbox {
        private final CompletionQueue.Handler handler;
        private final CompletionQueue completions = device.createCompletionQueue(() -> filled.add(this));

        Inbox(CompletionQueue.Handler handler) {
            this.handler = handler;
        }
    }
}
