package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.verbs.SelectiveRepeat;
import org.jspecify.annotations.Nullable;

/**
 * How much one queue pair may have in flight, READ responses included. UDP has no flow control, so the limit starts
 * at what a socket buffer holds, halves on loss and grows back. On a link that needs no window it stays wide open.
 */
final class SendWindow {
    private static final int MIN_PACKETS = 4;
    private static final int MAX_PACKETS = 512;
    private static final int READ_PART_PACKETS = 32;
    private static final int READ_PARTS_IN_FIXED_WINDOW = 8;
    /** With the longest READ on top, this keeps all PSNs in flight within half of their number space. */
    private static final int OPEN_PACKETS = 1 << 22;

    private final PeerBudget budget;
    private final int mtuBytes;
    private final Scheduler.Ticket ticket;
    private final int minPackets;
    private final int maxPackets;
    private final int readPartPackets;
    private final int readOverrunPackets;
    private final int ackIntervalPackets;
    private int limitPackets;
    private int slowStartEndPackets;
    private int confirmedSinceGrowth;
    private long recoveryEnd;
    private int inFlightPackets;
    private long chargedBytes;
    private boolean waiting;
    private boolean called;

    /** With selective repeat the limit is fixed. */
    SendWindow(PeerBudget budget, int mtuBytes, Scheduler.Ticket ticket, @Nullable SelectiveRepeat selective) {
        this.budget = budget;
        this.mtuBytes = mtuBytes;
        this.ticket = ticket;
        boolean open = budget.capacityBytes() == Link.NO_WINDOW;
        if (selective == null) {
            minPackets = open ? OPEN_PACKETS : MIN_PACKETS;
            maxPackets = open ? OPEN_PACKETS : Math.clamp(budget.capacityBytes() / mtuBytes, MIN_PACKETS, MAX_PACKETS);
            readPartPackets = open ? OPEN_PACKETS : Math.min(READ_PART_PACKETS, maxPackets / 2);
            ackIntervalPackets = Requester.ACK_INTERVAL_PACKETS;
        } else {

            int packets = Math.ceilDiv(selective.windowBytes(), mtuBytes);
            readPartPackets = Math.ceilDiv(packets, READ_PARTS_IN_FIXED_WINDOW);
            minPackets = packets;
            maxPackets = packets;
            ackIntervalPackets = 1;
        }
        readOverrunPackets = selective == null ? 0 : readPartPackets - 1;
        limitPackets = maxPackets;
        slowStartEndPackets = maxPackets;
    }

    /** The most responses that one READ request asks for. */
    int readPartPackets() {
        return readPartPackets;
    }

    boolean admits(int packets) {
        return inFlightPackets == 0 || inFlightPackets + packets <= limitPackets;
    }

    /** A fixed window has no room to spare, so a READ's next part goes as soon as its first response fits. */
    boolean admitsRead(int packets) {
        return admits(Math.max(1, packets - readOverrunPackets));
    }

    /** How often a run of packets asks for an ACK. */
    int ackIntervalPackets() {
        return ackIntervalPackets;
    }

    boolean isFull() {
        return !admits(1) || !mayUseBudget();
    }

    /** Whether the peer's budget lets this queue pair send. If not, it is visited again when its turn comes. */
    boolean claimBudget() {
        if (mayUseBudget()) {
            return true;
        }
        called = false;
        if (!waiting) {
            waiting = true;
            budget.await(this);
        }
        return false;
    }

    /** The budget has room, and this queue pair is first in line. */
    void call() {
        waiting = false;
        called = true;
        ticket.markReady();
    }

    /** Passes the budget on once this queue pair has had its use of it. */
    void endVisit(boolean served) {
        if (called && served) {
            called = false;
            budget.callNext();
        }
    }

    /**
     * READ responses land in this end's buffer, among the messages that a peer with no window sends unasked. To leave
     * those room, they count one and a half times.
     */
    void setInFlight(int packets, boolean reading) {
        long bytes = (long) packets * (reading ? mtuBytes + mtuBytes / 2 : mtuBytes);
        budget.charge(bytes - chargedBytes);
        chargedBytes = bytes;
        inFlightPackets = packets;
    }

    void onConfirmed(int packets) {
        if (limitPackets < slowStartEndPackets) {
            limitPackets = Math.min(limitPackets + packets, slowStartEndPackets);
        } else if (limitPackets < maxPackets) {
            confirmedSinceGrowth += packets;
            if (confirmedSinceGrowth >= limitPackets) {
                confirmedSinceGrowth = 0;
                limitPackets++;
            }
        }
    }

    /** Halves the limit, but only once for the packets that were in flight together. */
    void onLoss(long lostSequence, long endSequence) {
        if (lostSequence >= recoveryEnd) {
            recoveryEnd = endSequence;
            limitPackets = Math.max(minPackets, limitPackets / 2);
            slowStartEndPackets = limitPackets;
        }
    }

    /** The peer may only be slow, so a timeout resends little, and recovers fast if that is answered. */
    void onTimeout() {
        slowStartEndPackets = Math.max(slowStartEndPackets, limitPackets);
        limitPackets = minPackets;
    }

    void close() {
        if (waiting) {
            waiting = false;
            budget.cancel(this);
        }
        setInFlight(0, false);
        endVisit(true);
    }

    private boolean mayUseBudget() {
        return budget.hasRoom() && (called || !budget.hasWaiters());
    }
}
