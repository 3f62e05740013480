package io.nvmeof.target.lab.peer;

import org.HdrHistogram.Histogram;

/** What one end knows when a test has ended well. */
public sealed interface PeerResult {
    /** A server has sent so many messages back. */
    record Echoed(long messages) implements PeerResult {}

    /** So many pings came back unchanged. */
    record Verified(long messages) implements PeerResult {}

    /** As the client measured it. */
    record Bandwidth(long messages, long messageBytes, double messagesPerSecond) implements PeerResult {
        public double bytesPerSecond() {
            return messagesPerSecond * messageBytes;
        }
    }

    /** Each value is half of a round trip, as in perftest. */
    record Latency(int messageBytes, Histogram oneWayNs) implements PeerResult {}
}
