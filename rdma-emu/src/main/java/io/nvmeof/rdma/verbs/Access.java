package io.nvmeof.rdma.verbs;

/** What a peer may do with a memory region. Its owner may always use it. */
public enum Access {
    LOCAL,
    REMOTE_READ,
    REMOTE_WRITE,
    REMOTE_READ_WRITE;

    /** Whether these rights include {@link #REMOTE_READ} or {@link #REMOTE_WRITE}, whichever is asked for. */
    public boolean allows(Access wanted) {
        return this == wanted || this == REMOTE_READ_WRITE;
    }
}
