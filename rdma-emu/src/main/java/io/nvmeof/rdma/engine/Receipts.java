package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.link.Annex;
import java.util.ArrayDeque;

/**
 * A device's echoes and selective ACKs. There is one for each packet that calls for it, so they cannot wait for their
 * queue pair's turn: they go before all data, and in the class of CNPs.
 */
final class Receipts {
    /** For an adapter whose port is paused. Later receipts make up for those that are left out. */
    private static final int MAX_WAITING = 4096;

    private record Receipt(Transmitter transmitter, int psn, Annex annex) {}

    private final ArrayDeque<Receipt> waiting = new ArrayDeque<>();

    void add(Transmitter transmitter, int psn, Annex annex) {
        if (waiting.size() < MAX_WAITING) {
            waiting.add(new Receipt(transmitter, psn, annex));
        }
    }

    int transmit(long nowNs) {
        int sent = 0;
        for (Receipt next = waiting.peek(); next != null; next = waiting.peek()) {
            if (!next.transmitter().sendReceipt(next.psn(), next.annex(), nowNs)) {
                break;
            }
            waiting.remove();
            sent++;
        }
        return sent;
    }
}
