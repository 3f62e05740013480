package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.engine.work.Work;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.RetryPolicy;
import io.nvmeof.rdma.wire.Aeth;
import io.nvmeof.rdma.wire.Bth;
import java.util.concurrent.TimeUnit;

/** Reads the peer's ACKs, NAKs and READ responses: completes work, or tells the requester what to repeat. */
final class Completer {
    /** Stands in for "forever", during which a peer that posts no receive could hold this end's buffers. */
    private static final long LONGEST_RNR_NS = TimeUnit.MINUTES.toNanos(1);

    private final RcQueuePair queuePair;
    private final SendQueue sends;
    private final Transmitter transmitter;
    private final Requester requester;
    private final RetransmitTimer timer;
    private final RetryPolicy retry;
    private int rnrCount;

    /** How long the peer has had no receive, up to {@link #rnrResumeNs}. Time that this process stood still is left out. */
    private long rnrWaitedNs;

    private long rnrResumeNs;

    /** The READ response that has been asked for again. The rest of the first pass must not trigger more repeats. */
    private long awaitedResponse = Work.UNSENT;

    Completer(
            RcQueuePair queuePair,
            SendQueue sends,
            Transmitter transmitter,
            Requester requester,
            RetransmitTimer timer,
            RetryPolicy retry) {
        this.queuePair = queuePair;
        this.sends = sends;
        this.transmitter = transmitter;
        this.requester = requester;
        this.timer = timer;
        this.retry = retry;
    }

    void onAcknowledge(Frame frame, long nowNs) {
        long sequence = sends.sequenceOf(Bth.psn(frame.header()));
        int syndrome = Aeth.syndrome(frame.header());
        if (!sends.awaits(sequence)) {
            countUnexpected(sequence);
        } else if (Aeth.isAck(syndrome)) {
            if (!confirmUpTo(sequence + 1, nowNs)) {
                askForMissingResponse();
            }
        } else {
            onNak(syndrome, sequence, confirmUpTo(sequence, nowNs), nowNs);
        }
    }

    /** Places data by PSN alone: peers differ in the opcodes with which they resume a READ. */
    void onReadResponse(Frame frame, long nowNs) {
        long sequence = sends.sequenceOf(Bth.psn(frame.header()));
        if (!sends.awaits(sequence)) {
            countUnexpected(sequence);
            return;
        }
        if (!confirmUpTo(sequence, nowNs)) {
            transmitter.count(Counter.DROP_OUT_OF_SEQUENCE);
            askForMissingResponse();
            return;
        }
        if (place(sends.oldest(), sequence, frame)) {
            sends.confirmOldestUpTo(sequence + 1);
            noteProgress(1, nowNs);
        }
    }

    /** Copies a READ response to its place. Returns false if it fits none, which fails the queue pair. */
    boolean place(Work work, long sequence, Frame frame) {
        int position = (int) (sequence - work.firstSequence) * transmitter.mtuBytes();
        int expectedLength = Math.min(transmitter.mtuBytes(), work.length() - position);
        if (work.operation() != Operation.READ || frame.payloadLength() != expectedLength) {
            fail(sequence, Completion.Status.BAD_RESPONSE, "the peer sent a READ response that fits no request");
            return false;
        }
        work.buffers.scatter(position, frame);
        queuePair.noteReceived(expectedLength, 0);
        return true;
    }

    void onDeadline() {
        if (!requester.onDeadline()) {
            fail(sends.unacknowledged(), Completion.Status.RETRY_EXCEEDED, describeSilence());
        }
    }

    private void onNak(int syndrome, long sequence, boolean earlierWorkIsDone, long nowNs) {
        if (syndrome == Aeth.NAK_SEQUENCE) { // IBA 9.7.6.1.2
            transmitter.count(Counter.SEQUENCE_NAKS_RECEIVED);
            requester.goBack();
        } else if (!Aeth.isRnr(syndrome)) {
            transmitter.count(Counter.FATAL_NAKS_RECEIVED);
            onFatalNak(syndrome, sequence);
        } else if (earlierWorkIsDone) {
            onReceiverNotReady(syndrome, sequence, nowNs);
        } else {
            askForMissingResponse();
        }
    }

    private void onReceiverNotReady(int syndrome, long sequence, long nowNs) {
        transmitter.count(Counter.RNR_NAKS_RECEIVED);
        if (requester.isPaused()) {
            return;
        }
        rnrWaitedNs = rnrCount++ == 0 ? 0 : rnrWaitedNs + Math.min(nowNs - rnrResumeNs, timer.longestWaitNs());
        boolean unlimited = retry.rnrRetries() == RetryPolicy.MAX_RETRIES; // IBA C9-132
        if (unlimited ? rnrWaitedNs > LONGEST_RNR_NS : rnrCount > retry.rnrRetries()) {
            fail(sequence, Completion.Status.RNR_RETRY_EXCEEDED, "the peer posted no receive in time");
        } else {
            long waitNs = Aeth.rnrWaitNs(syndrome); // IBA 9.7.5.2.8
            rnrWaitedNs += waitNs;
            rnrResumeNs = nowNs + waitNs;
            requester.pauseUntil(rnrResumeNs);
        }
    }

    private void onFatalNak(int syndrome, long sequence) {
        switch (syndrome) {
            case Aeth.NAK_INVALID_REQUEST ->
                fail(sequence, Completion.Status.REMOTE_INVALID_REQUEST, "the peer found a request invalid");
            case Aeth.NAK_ACCESS ->
                fail(sequence, Completion.Status.REMOTE_ACCESS_ERROR, "the peer refused access to its memory");
            case Aeth.NAK_OPERATIONAL ->
                fail(sequence, Completion.Status.REMOTE_OPERATION_ERROR, "the peer could not carry out a request");
            default -> fail(sequence, Completion.Status.BAD_RESPONSE, "the peer sent an unknown NAK: " + syndrome);
        }
    }

    /**
     * Confirms the packets before a sequence (IBA 9.7.5.1.2). Returns false if it stopped at a READ, which only its data
     * confirms (C9-63).
     */
    private boolean confirmUpTo(long sequence, long nowNs) {
        long before = sends.unacknowledged();
        while (sends.unacknowledged() < sequence && sends.oldest().operation() != Operation.READ) {
            confirmOldestRequest(sequence);
        }
        if (sends.unacknowledged() > before) {
            noteProgress((int) (sends.unacknowledged() - before), nowNs);
        }
        return sends.unacknowledged() == sequence;
    }

    /** Confirms as much of the oldest work, a SEND or a WRITE, as lies before the sequence. */
    void confirmOldestRequest(long sequence) {
        queuePair.noteCarried(Math.min(sends.oldest().length(), transmitter.mtuBytes()));
        sends.confirmOldestUpTo(sequence);
    }

    void noteProgress(int packets, long nowNs) {
        rnrCount = 0;
        requester.onProgress(packets, nowNs);
    }

    private void askForMissingResponse() {
        if (awaitedResponse != sends.unacknowledged()) {
            awaitedResponse = sends.unacknowledged();
            requester.goBack();
        }
    }

    private void countUnexpected(long sequence) {
        transmitter.count(sequence < sends.unacknowledged() ? Counter.DUPLICATES : Counter.DROP_OUT_OF_SEQUENCE);
    }

    private String describeSilence() {
        int packetBytes = Math.min(sends.oldest().length(), transmitter.mtuBytes());
        int carriedBytes = queuePair.largestPayloadCarried();
        if (packetBytes <= Math.max(carriedBytes, PathMtu.MTU_256.bytes())) {
            return "the peer stopped answering";
        }
        return "the peer stopped answering at the first packet of " + packetBytes + " bytes; the network may drop"
                + " frames that large, although the path MTU is " + transmitter.mtuBytes();
    }

    private void fail(long culprit, Completion.Status status, String cause) {
        sends.flush(culprit, status);
        queuePair.fail(cause);
    }
}
