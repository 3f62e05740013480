package io.nvmeof.rdma.verbs;

/** Registered memory. Remote addresses count from zero, so a peer never learns where the memory lies. */
public interface MemoryRegion extends AutoCloseable {
    /** The key that a peer presents. */
    int remoteKey();

    long length();

    /** Ends remote access at once. Work requests that were posted before still use the memory. */
    @Override
    void close();
}
