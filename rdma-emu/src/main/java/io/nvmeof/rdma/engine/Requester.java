package io.nvmeof.rdma.engine;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.engine.work.Work;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.rdma.wire.Psn;
import io.nvmeof.rdma.wire.Reth;
import java.lang.foreign.MemorySegment;
import org.agrona.collections.LongArrayQueue;

/** Cuts the send queue's work into packets, as far as the window allows. */
final class Requester {
    /** Keeps ACKs coming within a long run of packets, so that the window slides. */
    static final int ACK_INTERVAL_PACKETS = 32;

    private static final int USUAL_READ_COUNT = 16;

    private final SendQueue sends;
    private final Transmitter transmitter;
    private final SendWindow window;
    private final RetransmitTimer timer;
    private final EarlyResend earlyResend;
    private final int maxOutstandingReads;
    private final MemorySegment scratch;

    /** Where each outstanding READ request's responses end, oldest first. */
    private final LongArrayQueue readEnds = new LongArrayQueue(USUAL_READ_COUNT, Work.UNSENT);

    private boolean paused;
    private int unaskedPackets;

    Requester(
            SendQueue sends,
            Transmitter transmitter,
            SendWindow window,
            RetransmitTimer timer,
            EarlyResend earlyResend,
            int initiatorDepth,
            MemorySegment scratch) {
        this.sends = sends;
        this.transmitter = transmitter;
        this.window = window;
        this.timer = timer;
        this.earlyResend = earlyResend;
        this.scratch = scratch;
        // With a depth of zero a READ still goes out, and so fails with the peer's NAK instead of hanging.
        maxOutstandingReads = Math.max(1, initiatorDepth);
    }

    /** Whether a packet could go now, if the link took it. */
    boolean mayTransmit() {
        Work work = sends.current();
        return work != null && isUnblocked(work) && window.claimBudget();
    }

    int transmit(Stage stage, int limit, long nowNs) {
        int sent = 0;
        while (sent < limit && mayTransmit() && stage.takes(requireNonNull(sends.current()))) {
            Frame frame = transmitter.claim(nowNs);
            if (frame == null) {
                break;
            }
            Work work = requireNonNull(sends.current());
            if (sends.next() < sends.end()) {
                transmitter.count(Counter.PACKETS_RETRANSMITTED);
            }
            if (work.operation() == Operation.READ) {
                sendReadRequest(work, frame, nowNs);
            } else {
                sendData(work, frame, nowNs);
            }
            sent++;
        }
        window.endVisit(sent > 0 || transmitter.pacer().isHolding() || !mayTransmit());
        return sent;
    }

    /** The peer has confirmed this many more packets. */
    void onProgress(int packets, long nowNs) {
        while (!readEnds.isEmpty() && readEnds.peekLong() <= sends.unacknowledged()) {
            readEnds.pollLong();
        }
        paused = false;
        window.onConfirmed(packets);
        window.setInFlight(sends.inFlight(), !readEnds.isEmpty());
        timer.onProgress(sends.unacknowledged(), sends.inFlight() > 0, nowNs);
        earlyResend.onProgress(sends.unacknowledged(), nowNs);
    }

    /** The peer has reported a gap. */
    void goBack() {
        earlyResend.onLoss();
        if (!paused) {
            window.onLoss(sends.unacknowledged(), sends.end());
            rewind();
        }
    }

    /** The peer has no receive, and asks for quiet until then. */
    void pauseUntil(long resumeNs) {
        paused = true;
        rewind();
        timer.waitUntil(resumeNs);
    }

    boolean isPaused() {
        return paused;
    }

    /** Ends a pause, or resends after a timeout. Returns false when it is time to give up. */
    boolean onDeadline() {
        if (paused) {
            paused = false;
            return true;
        }
        transmitter.count(Counter.ACK_TIMEOUTS);
        window.onTimeout();
        rewind();
        return timer.onExpiry();
    }

    void onEarlyDeadline() {
        transmitter.count(Counter.ACK_TIMEOUTS);
        earlyResend.onExpiry();
        window.onTimeout();
        rewind();
    }

    void stop() {
        timer.stop();
        earlyResend.stop();
        window.close();
    }

    private void rewind() {
        sends.rewind();
        window.setInFlight(0, false);
        timer.onRewind();
        earlyResend.stop();
    }

    private boolean isUnblocked(Work work) {
        if (paused) {
            return false;
        }
        if (work.firstSequence == Work.UNSENT) {
            work.firstSequence = sends.next();
            work.endSequence = sends.next() + transmitter.packetsFor(work.length());
        }
        if (work.operation() != Operation.READ) {
            return window.admits(1);
        }
        boolean repeat = sends.next() < sends.end();
        return (repeat || readEnds.size() < maxOutstandingReads) && window.admitsRead(nextReadPackets(work));
    }

    /**
     * A long READ is asked for in parts, as nothing else slows its responses. The parts' bounds are fixed, because a
     * responder repeats only what lies within one earlier request.
     */
    private int nextReadPackets(Work work) {
        return (int) (requestEnd(work, sends.next()) - sends.next());
    }

    /** The first sequence of the one request packet that covers a sequence. */
    long requestStart(Work work, long sequence) {
        boolean isRead = work.operation() == Operation.READ;
        return isRead ? sequence - (int) (sequence - work.firstSequence) % window.readPartPackets() : sequence;
    }

    long requestEnd(Work work, long sequence) {
        int packets = work.operation() == Operation.READ ? window.readPartPackets() : 1;
        return Math.min(requestStart(work, sequence) + packets, work.endSequence);
    }

    /** Sends one request again, out of turn. For a READ it asks for this many responses. */
    void repeat(Work work, long sequence, int packets, Frame frame, long nowNs) {
        transmitter.count(Counter.PACKETS_RETRANSMITTED);
        timer.onRewind();
        Opcode opcode = Opcode.READ_REQUEST;
        if (work.operation() == Operation.READ) {
            putReadRequest(work, sequence, packets, frame);
        } else {
            opcode = putData(work, sequence, true, frame);
        }
        transmitter.send(frame, opcode, Psn.of(sequence), true, nowNs);
    }

    private void sendReadRequest(Work work, Frame frame, long nowNs) {
        long sequence = sends.next();
        int packets = nextReadPackets(work);
        boolean fresh = sequence == sends.end();
        if (fresh) {
            readEnds.addLong(sequence + packets);
        }
        putReadRequest(work, sequence, packets, frame);
        sends.advance(work, packets);
        window.setInFlight(sends.inFlight(), !readEnds.isEmpty());
        timer.onSent(sequence, fresh, nowNs);
        earlyResend.onAsked(sequence + packets - 1, nowNs);
        transmitter.send(frame, Opcode.READ_REQUEST, Psn.of(sequence), true, nowNs);
    }

    private void putReadRequest(Work work, long sequence, int packets, Frame frame) {
        int position = (int) (sequence - work.firstSequence) * transmitter.mtuBytes();
        int length = Math.min(packets * transmitter.mtuBytes(), work.length() - position);
        Reth.put(frame.header(), work.remoteAddress + position, work.remoteKey, length);
        frame.clearPayload();
    }

    private void sendData(Work work, Frame frame, long nowNs) {
        long sequence = sends.next();
        boolean fresh = sequence == sends.end();
        Opcode opcode = putData(work, sequence, !fresh, frame);
        sends.advance(work, 1);
        window.setInFlight(sends.inFlight(), !readEnds.isEmpty());
        boolean ackRequest = asksForAck(work, sequence + 1 == work.endSequence);
        timer.onSent(sequence, fresh && ackRequest, nowNs);
        if (ackRequest) {
            earlyResend.onAsked(sequence, nowNs);
        }
        transmitter.send(frame, opcode, Psn.of(sequence), ackRequest, nowNs);
    }

    private Opcode putData(Work work, long sequence, boolean isRepeat, Frame frame) {
        int index = (int) (sequence - work.firstSequence);
        int position = index * transmitter.mtuBytes();
        boolean first = index == 0;
        boolean last = sequence + 1 == work.endSequence;
        Opcode opcode;
        int length = Math.min(transmitter.mtuBytes(), work.length() - position);
        if (work.divisible && transmitter.batchesRuns()) {
            opcode = Opcode.WRITE_ONLY;
            Reth.put(frame.header(), work.remoteAddress + position, work.remoteKey, length);
        } else if (work.operation() == Operation.WRITE) {
            opcode = Opcode.write(first, last, work.trailer());
            if (first) {
                Reth.put(frame.header(), work.remoteAddress, work.remoteKey, work.length());
            }
        } else {
            opcode = Opcode.send(first, last, work.trailer());
        }
        if (opcode.trailer() != Opcode.Trailer.NONE) {
            opcode.putTrailerValue(frame.header(), work.trailerValue());
        }
        work.buffers.gather(position, length, isRepeat, frame, scratch);
        return opcode;
    }

    /** Soft-RoCE ACKs only when asked. So the packet that fills the window must ask, and one that nothing follows. */
    private boolean asksForAck(Work work, boolean last) {
        boolean awaited = last && (work.signalled || work.next == null);
        boolean asks = awaited
                || ++unaskedPackets == window.ackIntervalPackets()
                || window.isFull()
                || transmitter.pacer().isSlow();
        if (asks) {
            unaskedPackets = 0;
        }
        return asks;
    }
}
