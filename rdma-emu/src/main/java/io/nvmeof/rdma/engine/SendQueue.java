package io.nvmeof.rdma.engine;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.engine.work.Completions;
import io.nvmeof.rdma.engine.work.Work;
import io.nvmeof.rdma.engine.work.WorkList;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.wire.Psn;
import org.jspecify.annotations.Nullable;

/**
 * Posted work, and where transmission stands in it. Positions are sequences: PSNs that are counted on without
 * wrapping. Always {@code unacknowledged <= next <= end}.
 */
final class SendQueue {
    private final WorkList posted = new WorkList();
    private final RcQueuePair owner;
    private final Completions completions;
    private final int capacity;
    private @Nullable Work current;
    private long unacknowledged;
    private long next;
    private long end;

    SendQueue(RcQueuePair owner, Completions completions, int capacity) {
        this.owner = owner;
        this.completions = completions;
        this.capacity = capacity;
    }

    void startAt(int psn) {
        unacknowledged = Psn.of(psn);
        next = unacknowledged;
        end = unacknowledged;
    }

    boolean isFull() {
        return posted.size() >= capacity;
    }

    void add(Work work) {
        posted.add(work);
        if (current == null) {
            current = work;
        }
    }

    /** The work that holds {@link #next}; null if all is sent, or nothing may be. */
    @Nullable
    Work current() {
        return isOpen() ? current : null;
    }

    /** The work that holds {@link #unacknowledged}. There must be one. */
    Work oldest() {
        return requireNonNull(posted.peek());
    }

    /** The work that holds a sequence that it {@link #awaits}. */
    Work holderOf(long sequence) {
        Work work = oldest();
        while (!work.holds(sequence)) {
            work = requireNonNull(work.next);
        }
        return work;
    }

    boolean isOpen() {
        return owner.state() == QueuePair.State.READY_TO_SEND;
    }

    /** The oldest packet that the peer has not confirmed. */
    long unacknowledged() {
        return unacknowledged;
    }

    /** The packet to send next. */
    long next() {
        return next;
    }

    /** The first packet that has never been sent. */
    long end() {
        return end;
    }

    int inFlight() {
        return (int) (next - unacknowledged);
    }

    /** The sequence near {@link #unacknowledged} that a PSN stands for. */
    long sequenceOf(int psn) {
        return unacknowledged + Psn.distance(psn, Psn.of(unacknowledged));
    }

    /** Whether a response with this sequence can tell anything new. */
    boolean awaits(long sequence) {
        return sequence >= unacknowledged && sequence < end;
    }

    /** Moves past packets of the current work that have just been sent. */
    void advance(Work work, int packets) {
        next += packets;
        end = Math.max(end, next);
        if (next == work.endSequence) {
            current = work.next;
        }
    }

    /** Go-back-N: sends everything unconfirmed again. */
    void rewind() {
        next = unacknowledged;
        current = posted.peek();
    }

    /** Confirms the oldest work's packets before this sequence, and completes it if that is all of them. */
    void confirmOldestUpTo(long sequence) {
        Work work = oldest();
        unacknowledged = Math.min(sequence, work.endSequence);
        if (unacknowledged == work.endSequence) {
            posted.poll();
            completions.complete(work, owner, Completion.Status.SUCCESS);
        }
        if (next < unacknowledged) {
            rewind();
        }
    }

    void flush() {
        flush(Work.UNSENT, Completion.Status.FLUSHED);
    }

    /** Fails all work: that which holds the sequence with the status, the rest as flushed. */
    void flush(long culprit, Completion.Status status) {
        current = null;
        for (Work work = posted.poll(); work != null; work = posted.poll()) {
            completions.complete(work, owner, work.holds(culprit) ? status : Completion.Status.FLUSHED);
        }
    }
}
