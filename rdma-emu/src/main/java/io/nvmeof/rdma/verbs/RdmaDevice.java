package io.nvmeof.rdma.verbs;

import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.loop.Loop;
import java.util.List;

/** An RDMA adapter with one port. */
public interface RdmaDevice extends AutoCloseable {
    /** The most READs that a queue pair may have outstanding, in either role. */
    int MAX_OUTSTANDING_READS = 128;

    Loop loop();

    /** The port's address, which may be a wildcard. */
    Gid address();

    /** The largest path MTU that the route to a peer carries, as far as this end knows. */
    PathMtu pathMtu(Gid remote);

    /** Whether payloads move straight from region to region and, unless a fault intervenes, only once. */
    boolean isDirect();

    /** How much payload peers can send at once without loss, or {@link Integer#MAX_VALUE}. Any thread may ask. */
    int windowBytes();

    /** Any thread may read these. */
    Counters counters();

    /** Those that have not been closed, in no order. */
    List<QueuePair> queuePairs();

    ProtectionDomain allocateProtectionDomain();

    /**
     * Makes a completion queue, which never overruns.
     *
     * @param onReady runs when the queue stops being empty; it should only note that a poll is due
     */
    CompletionQueue createCompletionQueue(Runnable onReady);

    /** QP1, for the device's one connection manager. */
    ManagementPort managementPort();

    /** Sends what is ready to go, fails every queue pair and closes the link. */
    @Override
    void close();
}
