package io.nvmeof.rdma.engine.work;

import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.ReceiveQueue;
import io.nvmeof.rdma.verbs.WorkRequest;
import org.jspecify.annotations.Nullable;

/** A receive queue, of one queue pair or shared. */
public final class Receives implements ReceiveQueue {
    private final WorkList posted = new WorkList();
    private final Domain domain;
    private final WorkPool pool;
    private final int capacity;

    public Receives(Domain domain, WorkPool pool, int capacity) {
        this.domain = domain;
        this.pool = pool;
        this.capacity = capacity;
    }

    /** Checks that a shared receive queue was made in this domain. */
    public static Receives of(ReceiveQueue queue, Domain domain) {
        if (queue instanceof Receives receives && receives.domain == domain) {
            return receives;
        }
        throw new IllegalArgumentException("the shared receive queue belongs to another protection domain");
    }

    @Override
    public boolean postReceive(WorkRequest request) {
        if (request.operation() != Operation.RECEIVE) {
            throw new IllegalArgumentException("a " + request.operation() + " belongs on the send queue");
        }
        if (posted.size() >= capacity) {
            return false;
        }
        posted.add(pool.take(request, domain));
        return true;
    }

    @Nullable
    public Work take() {
        return posted.poll();
    }
}
