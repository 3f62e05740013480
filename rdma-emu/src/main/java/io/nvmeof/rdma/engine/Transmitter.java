package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.link.Annex;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.verbs.PeerPath;
import io.nvmeof.rdma.wire.Aeth;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Cnp;
import io.nvmeof.rdma.wire.Opcode;
import org.jspecify.annotations.Nullable;

/** The way out for one connection's packets: it knows the path, so that requester and responder need not. */
final class Transmitter {
    private static final int CNP_CLASS = TrafficClass.ecnCapable(TrafficClass.ofDscp(Cnp.DSCP));
    private static final int RECEIPT_CLASS = TrafficClass.ofDscp(Cnp.DSCP);

    private final Link link;
    private final int queuePairNumber;
    private final PeerPath path;
    private final Pacer pacer;
    /** Only with options that need a simulated link. */
    private final @Nullable DeviceOptions annexOptions;

    private final int trafficClass;
    private final int mtuBytes;
    private final int mtuShift;

    Transmitter(Engine engine, int queuePairNumber, PeerPath path, Pacer pacer) {
        this.queuePairNumber = queuePairNumber;
        link = engine.link();
        this.path = path;
        this.pacer = pacer;
        annexOptions = engine.options().needsSimulation() ? engine.options() : null;
        // ACKs carry the same ECN bits as data, so that both can share a GSO batch.
        trafficClass =
                engine.options().congestionControl() == null || engine.options().wantsEchoes()
                        ? TrafficClass.withoutEcn(path.trafficClass())
                        : TrafficClass.ecnCapable(path.trafficClass());
        mtuBytes = path.mtu().bytes();
        mtuShift = Integer.numberOfTrailingZeros(mtuBytes);
    }

    boolean batchesRuns() {
        return link.batchesRuns();
    }

    int mtuBytes() {
        return mtuBytes;
    }

    /** How many packets, and so PSNs, a message takes. An empty one takes one. */
    int packetsFor(int lengthBytes) {
        return lengthBytes == 0 ? 1 : ((lengthBytes - 1) >> mtuShift) + 1;
    }

    /** A frame for a request or a READ response. Null while the pacer holds it back or the link takes nothing. */
    @Nullable
    Frame claim(long nowNs) {
        return pacer.admits(nowNs) ? link.claim(trafficClass) : null;
    }

    /** Sends a claimed frame whose payload and extension headers are in place. */
    void send(Frame frame, Opcode opcode, int psn, boolean ackRequest, long nowNs) {
        pacer.onSent(opcode.headerLength() + frame.payloadLength());
        if (annexOptions != null) {
            frame.setAnnex(new Annex.Data(pacer.newProbe(nowNs), annexOptions.selectiveRepeat() != null));
        }
        Bth.put(frame.header(), opcode, frame.payloadLength(), path.remoteQueuePair(), psn, ackRequest);
        dispatch(frame, opcode, trafficClass, nowNs);
    }

    /** Sends an ACK or NAK, which is never paced. Returns false while the link takes nothing. */
    boolean sendAcknowledgement(int syndrome, int psn, int msn, long nowNs) {
        Frame frame = link.claim(trafficClass);
        if (frame == null) {
            return false;
        }
        frame.clearPayload();
        Bth.put(frame.header(), Opcode.ACKNOWLEDGE, 0, path.remoteQueuePair(), psn, false);
        Aeth.put(frame.header(), syndrome, msn);
        dispatch(frame, Opcode.ACKNOWLEDGE, trafficClass, nowNs);
        return true;
    }

    /** Sends a CNP, unpaced and in a class of its own. Returns false while the link refuses that class. */
    boolean sendNotification(long nowNs) {
        Frame frame = link.claim(CNP_CLASS);
        if (frame == null) {
            return false;
        }
        frame.clearPayload();
        Cnp.put(frame.header(), path.remoteQueuePair());
        dispatch(frame, Opcode.CONGESTION_NOTIFICATION, CNP_CLASS, nowNs);
        return true;
    }

    /** Sends an echo or a selective ACK, as a CNP is sent. */
    boolean sendReceipt(int psn, Annex annex, long nowNs) {
        Frame frame = link.claim(RECEIPT_CLASS);
        if (frame == null) {
            return false;
        }
        frame.clearPayload();
        Bth.put(frame.header(), Opcode.ACKNOWLEDGE, 0, path.remoteQueuePair(), psn, false);
        Aeth.put(frame.header(), annex instanceof Annex.Held ? Aeth.NAK_SEQUENCE : Aeth.ACK, 0);
        frame.setAnnex(annex);
        dispatch(frame, Opcode.ACKNOWLEDGE, RECEIPT_CLASS, nowNs);
        return true;
    }

    Pacer pacer() {
        return pacer;
    }

    void count(Counter counter) {
        link.counters().increment(counter);
    }

    private void dispatch(Frame frame, Opcode opcode, int frameClass, long nowNs) {
        frame.setHeaderLength(opcode.headerLength());
        frame.setAddresses(path.local(), path.remote());
        frame.setTrafficClass(frameClass);
        frame.setFlow(queuePairNumber);
        link.send(frame, nowNs);
    }
}
