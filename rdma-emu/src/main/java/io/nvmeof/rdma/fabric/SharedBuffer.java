package io.nvmeof.rdma.fabric;

/** The part of a switch's memory that any port may use. */
final class SharedBuffer {
    private long freeBytes;

    SharedBuffer(long bytes) {
        freeBytes = bytes;
    }

    long freeBytes() {
        return freeBytes;
    }

    boolean tryTake(long bytes) {
        if (bytes > freeBytes) {
            return false;
        }
        freeBytes -= bytes;
        return true;
    }

    void give(long bytes) {
        freeBytes += bytes;
    }
}
