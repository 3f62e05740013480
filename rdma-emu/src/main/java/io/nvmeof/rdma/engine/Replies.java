package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.engine.work.Domain;
import io.nvmeof.rdma.engine.work.Region;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.wire.Aeth;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.rdma.wire.Psn;
import java.util.ArrayDeque;

/**
 * What a responder owes its peer: the responses to READs, in order, then at most one ACK or NAK. Keeping only the
 * newest acknowledgement is what coalesces ACKs.
 */
final class Replies {
    private static final int NO_SYNDROME = -1;

    private final ArrayDeque<Read> reads = new ArrayDeque<>(0);
    private final ArrayDeque<Read> spareReads = new ArrayDeque<>(0);
    private final Domain domain;
    private final Transmitter transmitter;
    private final int maxReads;
    private int repeatCount;
    private int syndrome = NO_SYNDROME;
    private int acknowledgedPsn;

    Replies(Domain domain, Transmitter transmitter, int maxReads) {
        this.domain = domain;
        this.transmitter = transmitter;
        this.maxReads = maxReads;
    }

    boolean hasOutput() {
        return hasAcknowledgement() || !reads.isEmpty();
    }

    boolean hasAcknowledgement() {
        return syndrome != NO_SYNDROME;
    }

    /** Whether the next packet is an ACK or NAK. One may not overtake READ responses (IBA C9-101). */
    boolean isAcknowledgementNext() {
        return hasAcknowledgement() && reads.isEmpty();
    }

    void acknowledge(int newSyndrome, int psn) {
        syndrome = newSyndrome;
        acknowledgedPsn = psn;
    }

    /** Confirms old packets, unless something that says more is due anyway. */
    void acknowledgeAgain(int psn) {
        if (!hasAcknowledgement()) {
            acknowledge(Aeth.ACK, psn);
        }
    }

    boolean hasRoomForRead() {
        return reads.size() - repeatCount < maxReads;
    }

    /** Its responses confirm all earlier requests, so they replace the acknowledgement. */
    void addRead(int psn, long address, int key, int length) {
        syndrome = NO_SYNDROME;
        enqueue(psn, address, key, length, false);
    }

    /** Queues behind what is owed already: a stale copy of a request must not cancel responses that are wanted. */
    void repeatRead(int psn, long address, int key, int length) {
        if (repeatCount < maxReads) {
            repeatCount++;
            enqueue(psn, address, key, length, true);
        }
    }

    void dropReads() {
        if (!reads.isEmpty() && Aeth.isAck(syndrome)) {
            syndrome = NO_SYNDROME;
        }
        reads.clear();
        repeatCount = 0;
    }

    int transmitResponses(int limit, int msn, long nowNs) {
        int sent = 0;
        while (sent < limit && !reads.isEmpty()) {
            Frame frame = transmitter.claim(nowNs);
            if (frame == null) {
                return sent;
            }
            if (sendResponse(reads.element(), frame, msn, nowNs)) {
                sent++;
            }
        }
        return sent;
    }

    int transmit(int limit, int msn, long nowNs) {
        int sent = transmitResponses(limit, msn, nowNs);
        if (sent < limit
                && isAcknowledgementNext()
                && transmitter.sendAcknowledgement(syndrome, acknowledgedPsn, msn, nowNs)) {
            syndrome = NO_SYNDROME;
            sent++;
        }
        return sent;
    }

    private void enqueue(int psn, long address, int key, int length, boolean repeat) {
        Read read = spareReads.isEmpty() ? new Read() : spareReads.pop();
        read.psn = psn;
        read.address = address;
        read.key = key;
        read.leftBytes = length;
        read.started = false;
        read.repeat = repeat;
        reads.add(read);
    }

    /** Returns false if the key has died since the request. The READ is then given up, and its requester times out. */
    private boolean sendResponse(Read read, Frame frame, int msn, long nowNs) {
        int length = Math.min(read.leftBytes, transmitter.mtuBytes());
        frame.clearPayload();
        if (length > 0) {
            Region region = domain.authorize(read.key, read.address, length, Access.REMOTE_READ);
            if (region == null) {
                retireOldest();
                return false;
            }
            frame.setPayload(region.memory(), region.start() + read.address, length);
            if (region.isUnstable()) {
                frame.markPayloadUnstable();
            }
        }
        Opcode opcode = Opcode.readResponse(!read.started, length == read.leftBytes);
        if (opcode != Opcode.READ_RESPONSE_MIDDLE) {
            Aeth.put(frame.header(), Aeth.ACK, msn);
        }
        if (read.repeat) {
            transmitter.count(Counter.PACKETS_RETRANSMITTED);
        }
        int psn = read.psn;
        read.started = true;
        read.psn = Psn.of(psn + 1L);
        read.address += length;
        read.leftBytes -= length;
        if (opcode.isLast()) {
            retireOldest();
        }
        transmitter.send(frame, opcode, psn, false, nowNs);
        return true;
    }

    private void retireOldest() {
        Read read = reads.remove();
        if (read.repeat) {
            repeatCount--;
        }
        spareReads.push(read);
    }

    /** What is left of one READ. */
    private static final class Read {
        int psn;
        long address;
        int key;
        int leftBytes;
        boolean started;
        boolean repeat;
    }
}
