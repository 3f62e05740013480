package io.nvmeof.rdma.engine;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.link.Annex;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.rdma.wire.Psn;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sees a simulated queue pair's packets first. It echoes probes, and keeps requests that come early until their turn. */
final class AnnexReader {
    private final RcQueuePair queuePair;
    private final Transmitter transmitter;
    private final Receipts receipts;
    private final Responder responder;
    private final @Nullable Resender resender;

    /** By PSN. The peer's window bounds them. */
    private final Map<Integer, Frame> early = new HashMap<>();

    AnnexReader(
            RcQueuePair queuePair,
            Transmitter transmitter,
            Receipts receipts,
            Responder responder,
            @Nullable Resender resender) {
        this.queuePair = queuePair;
        this.transmitter = transmitter;
        this.receipts = receipts;
        this.responder = responder;
        this.resender = resender;
    }

    /** Returns false if the packet is still to be handled as any other is. */
    boolean take(Opcode opcode, Frame frame, long nowNs) {
        boolean selective = false;
        switch (frame.annex()) {
            case null -> {}
            case Annex.Data data -> {
                if (data.probe() != null) {
                    receipts.add(transmitter, Bth.psn(frame.header()), new Annex.Echo(data.probe()));
                }
                selective = data.selective();
            }
            case Annex.Echo echo -> {
                transmitter.pacer().onEcho(echo.probe(), nowNs);
                return true;
            }
            case Annex.Held held -> {
                requireNonNull(resender).onHeld(Bth.psn(frame.header()), held.psn(), nowNs);
                return true;
            }
        }
        if (resender == null) {
            return false;
        }
        return switch (opcode.family()) {
            case ACKNOWLEDGE -> resender.takeAcknowledgement(frame, nowNs);
            case READ_RESPONSE -> resender.takeResponse(frame, nowNs);
            default -> selective && takeRequest(opcode, frame);
        };
    }

    private boolean takeRequest(Opcode opcode, Frame frame) {
        int psn = Bth.psn(frame.header());
        if (Psn.distance(psn, responder.expectedPsn()) > 0) {
            if (early.put(psn, copyOf(frame)) != null) {
                transmitter.count(Counter.DUPLICATES);
            } else {
                countHeld(opcode, frame, 1);
            }
            transmitter.count(Counter.SEQUENCE_NAKS_SENT);
            receipts.add(transmitter, responder.expectedPsn(), new Annex.Held(psn));
            return true;
        }
        responder.onRequest(opcode, frame);
        while (!early.isEmpty() && queuePair.state() != QueuePair.State.ERROR) {
            Frame next = early.remove(responder.expectedPsn());
            if (next == null) {
                break;
            }
            Opcode nextOpcode = requireNonNull(Bth.opcode(next.header()));
            countHeld(nextOpcode, next, -1);
            responder.onRequest(nextOpcode, next);
        }
        return true;
    }

    /** A packet counts as received while it is held, or a filled gap would look like a burst above the line rate. */
    private void countHeld(Opcode opcode, Frame frame, int change) {
        boolean beginsSend = opcode.family() == Opcode.Family.SEND && opcode.isFirst();
        queuePair.noteReceived(change * frame.payloadLength(), beginsSend ? change : 0);
    }

    private static Frame copyOf(Frame frame) {
        MemorySegment payload = MemorySegment.ofArray(new byte[frame.payloadLength()]);
        MemorySegment.copy(frame.payload(), frame.payloadOffset(), payload, 0, frame.payloadLength());
        Frame copy = new Frame();
        copy.copyFrom(frame);
        copy.setPayload(payload, 0, frame.payloadLength());
        return copy;
    }
}
