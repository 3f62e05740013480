package io.nvmeof.rdma.verbs;

/** The outcome of one work request. After a failure only the id, operation, status and queue pair mean anything. */
public interface Completion {
    /** How a work request ended. Anything but success leaves its queue pair in the error state. */
    enum Status {
        SUCCESS,
        /** The queue pair failed or was aborted before this request finished. */
        FLUSHED,
        /** The peer's message was longer than this receive. */
        LOCAL_LENGTH_ERROR,
        /** The peer's answer did not fit the request. */
        BAD_RESPONSE,
        REMOTE_INVALID_REQUEST,
        /** The peer refused the key, the range or the kind of access. */
        REMOTE_ACCESS_ERROR,
        REMOTE_OPERATION_ERROR,
        RETRY_EXCEEDED,
        RNR_RETRY_EXCEEDED
    }

    long id();

    Operation operation();

    Status status();

    QueuePair queuePair();

    /** The bytes transferred. */
    int length();

    /** Whether the message that a receive took carried {@link #immediate} data. */
    boolean hasImmediate();

    int immediate();

    /** Whether the message that a receive took invalidated the local {@link #invalidatedKey}. */
    boolean hasInvalidatedKey();

    int invalidatedKey();
}
