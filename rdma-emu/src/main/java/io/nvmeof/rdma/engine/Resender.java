package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.engine.work.Work;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.SelectiveRepeat;
import io.nvmeof.rdma.wire.Aeth;
import io.nvmeof.rdma.wire.Bth;
import java.time.Duration;
import java.util.stream.LongStream;
import org.agrona.collections.LongHashSet;

/**
 * A requester's selective repeat. A request is lost once the peer holds a later one, and a READ response once something
 * has come that the peer sent after it. Each is repeated once for that, and again only after a timeout. Any other NAK,
 * and the {@link RetransmitTimer}, still go back N.
 */
final class Resender {
    private static final int FEW_PACKETS = 3;
    private static final int MAX_DOUBLINGS = 10;
    private static final long NONE = -1;

    private final SelectiveRepeat settings;
    private final SendQueue sends;
    private final Transmitter transmitter;
    private final Requester requester;
    private final Completer completer;
    private final Scheduler.Ticket ticket;
    private final Scheduler.Alarm alarm;

    /** Requests that the peer keeps beyond a gap, and READ responses that are in place here beyond one. */
    private final LongHashSet held = new LongHashSet();

    private final LongHashSet received = new LongHashSet();
    private long forgottenEnd;

    /** The peer has carried out every request before this. */
    private long executedEnd;

    /** It has sent every response before this. */
    private long answeredEnd;

    private long heldEnd;

    /** How far the searches for lost requests and lost responses have come. */
    private long requestCursor;

    private long responseCursor;

    /** A timeout repeats the oldest packet, and the newest, whose answer then shows all that is missing between them. */
    private boolean oldestIsDue;

    private boolean newestIsDue;
    private int timeoutsInARow;

    Resender(
            SelectiveRepeat settings,
            SendQueue sends,
            Transmitter transmitter,
            Requester requester,
            Completer completer,
            Scheduler scheduler,
            Scheduler.Ticket ticket) {
        this.settings = settings;
        this.sends = sends;
        this.transmitter = transmitter;
        this.requester = requester;
        this.completer = completer;
        this.ticket = ticket;
        alarm = scheduler.newAlarm(_ -> onTimeout());
        forgottenEnd = sends.unacknowledged();
    }

    boolean hasRepeat() {
        return nextRepeat() != NONE;
    }

    /** Repeats go before new packets. */
    int transmit(int limit, long nowNs) {
        int sent = 0;
        while (sent < limit && hasRepeat() && tryRepeat(nextRepeat(), nowNs)) {
            sent++;
        }
        if (!hasRepeat()) {
            sent += requester.transmit(Stage.ALL, limit - sent, nowNs);
        }
        if (sent > 0) {
            restartTimer(nowNs);
        }
        return sent;
    }

    void onHeld(int expectedPsn, int heldPsn, long nowNs) {
        transmitter.count(Counter.SEQUENCE_NAKS_RECEIVED);
        long sequence = sends.sequenceOf(heldPsn);
        if (sends.awaits(sequence)) {
            long end = requester.requestEnd(sends.holderOf(sequence), sequence);
            LongStream.range(sequence, end).forEach(held::add);
            heldEnd = Math.max(heldEnd, end);
            confirm(sends.sequenceOf(expectedPsn), nowNs);
        }
    }

    /** Returns false for what is not a new ACK. */
    boolean takeAcknowledgement(Frame frame, long nowNs) {
        long sequence = sends.sequenceOf(Bth.psn(frame.header()));
        if (!sends.awaits(sequence) || !Aeth.isAck(Aeth.syndrome(frame.header()))) {
            return false;
        }
        onAnswer(sequence, nowNs);
        return true;
    }

    /** Returns false for a response that is not awaited. */
    boolean takeResponse(Frame frame, long nowNs) {
        long sequence = sends.sequenceOf(Bth.psn(frame.header()));
        if (!sends.awaits(sequence)) {
            return false;
        }
        if (!received.add(sequence)) {
            transmitter.count(Counter.DUPLICATES);
        } else if (completer.place(sends.holderOf(sequence), sequence, frame)) {
            onAnswer(sequence, nowNs);
        }
        return true;
    }

    void stop() {
        alarm.cancel();
        oldestIsDue = false;
        newestIsDue = false;
    }

    private void onAnswer(long sequence, long nowNs) {
        answeredEnd = Math.max(answeredEnd, sequence + 1);
        confirm(sequence + 1, nowNs);
    }

    /** Completes work up to the first packet that is missing. Only its data confirms a READ. */
    private void confirm(long newExecutedEnd, long nowNs) {
        executedEnd = Math.max(executedEnd, newExecutedEnd);
        long before = sends.unacknowledged();
        while (sends.unacknowledged() < executedEnd) {
            if (sends.oldest().operation() != Operation.READ) {
                completer.confirmOldestRequest(executedEnd);
            } else if (received.contains(sends.unacknowledged())) {
                sends.confirmOldestUpTo(sends.unacknowledged() + 1);
            } else {
                break;
            }
        }
        for (; forgottenEnd < sends.unacknowledged(); forgottenEnd++) {
            held.remove(forgottenEnd);
            received.remove(forgottenEnd);
        }
        if (sends.unacknowledged() > before) {
            completer.noteProgress((int) (sends.unacknowledged() - before), nowNs);
            timeoutsInARow = 0;
            oldestIsDue = false;
            restartTimer(nowNs);
        }
    }

    private long nextRepeat() {
        long oldest = sends.unacknowledged();
        if (!sends.isOpen() || sends.inFlight() == 0) {
            return NONE;
        }
        if (oldestIsDue) {
            return oldest;
        }
        for (responseCursor = Math.max(responseCursor, oldest);
                responseCursor < Math.min(answeredEnd, sends.next());
                responseCursor++) {
            if (!received.contains(responseCursor)
                    && sends.holderOf(responseCursor).operation() == Operation.READ) {
                return responseCursor;
            }
        }
        for (requestCursor = Math.max(requestCursor, Math.max(oldest, executedEnd));
                requestCursor < Math.min(heldEnd, sends.next());
                requestCursor++) {
            if (!held.contains(requestCursor)) {
                return requestCursor;
            }
        }
        if (newestIsDue) {
            long newest = requester.requestStart(sends.holderOf(sends.next() - 1), sends.next() - 1);
            newestIsDue = newest > oldest && sends.next() > Math.max(heldEnd, answeredEnd);
            return newestIsDue ? newest : NONE;
        }
        return NONE;
    }

    private boolean tryRepeat(long sequence, long nowNs) {
        Frame frame = transmitter.claim(nowNs);
        if (frame == null) {
            return false;
        }
        Work work = sends.holderOf(sequence);
        long requestEnd = requester.requestEnd(work, sequence);
        // A READ that the peer has never seen must keep its bounds, since the peer counts its READs.
        long end = sequence < executedEnd ? sequence + 1 : requestEnd;
        while (end < Math.min(requestEnd, answeredEnd) && !received.contains(end)) {
            end++;
        }
        requester.repeat(work, sequence, (int) (end - sequence), frame, nowNs);
        oldestIsDue = false;
        newestIsDue &= end < sends.next();
        responseCursor = responseCursor == sequence ? end : responseCursor;
        requestCursor = requestCursor == sequence ? end : requestCursor;
        return true;
    }

    private void restartTimer(long nowNs) {
        Duration timeout = sends.inFlight() <= FEW_PACKETS ? settings.lowTimeout() : settings.highTimeout();
        if (sends.inFlight() == 0) {
            newestIsDue = false;
            alarm.set(Task.NEVER);
        } else {
            alarm.set(nowNs + (timeout.toNanos() << timeoutsInARow));
        }
    }

    private void onTimeout() {
        if (sends.inFlight() > 0) {
            transmitter.count(Counter.ACK_TIMEOUTS);
            timeoutsInARow = Math.min(timeoutsInARow + 1, MAX_DOUBLINGS);
            requestCursor = sends.unacknowledged();
            responseCursor = sends.unacknowledged();
            oldestIsDue = true;
            newestIsDue = true;
            ticket.markReady();
        }
    }
}
