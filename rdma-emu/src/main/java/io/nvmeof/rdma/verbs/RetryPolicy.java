package io.nvmeof.rdma.verbs;

import java.util.Objects;

/**
 * How long a requester keeps trying.
 *
 * @param ackTimeoutCode the ACK timeout is 4.096 µs times two to this power, from 1 to 31
 * @param retries it gives up after this many timeouts, plus one, pass without progress; at most 7
 * @param rnrRetries how often it repeats a SEND that found no receive; 7 means for a minute
 */
public record RetryPolicy(int ackTimeoutCode, int retries, int rnrRetries) {
    public static final int MAX_RETRIES = 7;

    /** What Linux 6.12 asks for: timeouts of 0.54 s, and 4.3 s in all. */
    public static final RetryPolicy DEFAULT = new RetryPolicy(17, MAX_RETRIES, MAX_RETRIES);

    private static final long TIMEOUT_UNIT_NS = 4096;
    private static final int MAX_TIMEOUT_CODE = 31;

    public RetryPolicy {
        if (ackTimeoutCode < 1 || ackTimeoutCode > MAX_TIMEOUT_CODE) {
            throw new IllegalArgumentException("an ACK timeout code goes from 1 to 31, not " + ackTimeoutCode);
        }
        Objects.checkIndex(retries, MAX_RETRIES + 1);
        Objects.checkIndex(rnrRetries, MAX_RETRIES + 1);
    }

    /** The time that any of InfiniBand's five-bit timeout codes stands for. */
    public static long timeoutNs(int code) {
        return TIMEOUT_UNIT_NS << code;
    }

    public long ackTimeoutNs() {
        return timeoutNs(ackTimeoutCode);
    }
}
