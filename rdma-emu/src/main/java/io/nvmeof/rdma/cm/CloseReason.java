package io.nvmeof.rdma.cm;

import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Why a connection ended or never began.
 *
 * @param message the cause in words, for a log or an error
 * @param privateData what the peer's application sent with its refusal; otherwise empty
 */
public record CloseReason(Kind kind, String message, DirectBuffer privateData) {
    /** The broad cause. */
    public enum Kind {
        /** This end disconnected. */
        LOCAL,
        /** The peer disconnected. */
        REMOTE,
        /** The peer refused the connection. */
        REJECTED,
        /** The peer did not answer while the connection was being set up. */
        UNREACHABLE,
        /** The queue pair failed. */
        FAILED
    }

    static CloseReason of(Kind kind, String message) {
        return new CloseReason(kind, message, new UnsafeBuffer(new byte[0]));
    }
}
