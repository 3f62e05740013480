package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.verbs.PeerPath;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import org.jspecify.annotations.Nullable;

/** The way out for one connection's packets: it knows the path, so that requester and responder need not. */
final class Outlet {
    private final Link link;
    private final PeerPath path;
    private final int mtuBytes;
    private final int mtuShift;

    Outlet(Link link, PeerPath path) {
        this.link = link;
        this.path = path;
        mtuBytes = path.mtu().bytes();
        mtuShift = Integer.numberOfTrailingZeros(mtuBytes);
    }

    int mtuBytes() {
        return mtuBytes;
    }

    /** How many packets, and so PSNs, a message takes. An empty one takes one. */
    int packetsFor(int lengthBytes) {
        return lengthBytes == 0 ? 1 : ((lengthBytes - 1) >> mtuShift) + 1;
    }

    /** Null while the link takes nothing. */
    @Nullable
    Frame claim() {
        return link.claim(path.trafficClass());
    }

    /** Sends a claimed frame whose payload and extension headers are in place. */
    void send(Frame frame, Opcode opcode, int psn, boolean ackRequest, long nowNs) {
        Bth.put(frame.header(), opcode, frame.payloadLength(), path.remoteQueuePair(), psn, ackRequest);
        frame.setHeaderLength(opcode.headerLength());
        frame.setAddresses(path.local(), path.remote());
        frame.setTrafficClass(path.trafficClass());
        link.send(frame, nowNs);
    }

    void count(Counter counter) {
        link.counters().increment(counter);
    }
}
