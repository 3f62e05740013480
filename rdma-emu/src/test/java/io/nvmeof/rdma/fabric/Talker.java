package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Sends numbered frames as fast as its link takes them, and notes what arrives. */
final class Talker implements Task {
    final Link link;
    private final Loop loop;
    private final MemorySegment payload = Arena.ofAuto().allocate(4096);
    private Gid destination;
    private int trafficClass;
    private int payloadBytes;
    private long left;
    int queuePairs = 1;
    int sent;
    int received;
    int marked;
    int reordered;
    int corrupt;
    long firstArrivalNs;
    long lastArrivalNs;
    private int lastPsn = -1;

    Talker(Loop loop, Link link) {
        this.loop = loop;
        this.link = link;
        loop.add(this);
        link.start(this::onFrame);
    }

    void send(Talker peer, long frames, int bytes, int dscp) {
        destination = peer.link.address();
        left = frames;
        payloadBytes = bytes;
        trafficClass = TrafficClass.ecnCapable(TrafficClass.ofDscp(dscp));
        loop.wakeup();
    }

    @Override
    public int poll(long nowNs) {
        int work = link.poll(nowNs);
        while (left > 0) {
            Frame frame = link.claim(trafficClass);
            if (frame == null) {
                break;
            }
            Bth.put(
                    frame.header(),
                    Opcode.write(false, false, Opcode.Trailer.NONE),
                    payloadBytes,
                    2 + sent % queuePairs,
                    sent,
                    false);
            frame.setHeaderLength(Bth.LENGTH);
            payload.set(ValueLayout.JAVA_INT, payloadBytes - Integer.BYTES, sent++);
            frame.setPayload(payload, 0, payloadBytes);
            frame.setAddresses(link.address(), destination);
            frame.setTrafficClass(trafficClass);
            link.send(frame, nowNs);
            left--;
            work++;
        }
        return work;
    }

    private void onFrame(Frame frame, long nowNs) {
        int psn = Bth.psn(frame.header());
        long last = frame.payloadOffset() + frame.payloadLength() - Integer.BYTES;
        corrupt += frame.payload().get(ValueLayout.JAVA_INT, last) == psn ? 0 : 1;
        marked += TrafficClass.isMarked(frame.trafficClass()) ? 1 : 0;
        reordered += psn < lastPsn ? 1 : 0;
        lastPsn = psn;
        firstArrivalNs = received++ == 0 ? nowNs : firstArrivalNs;
        lastArrivalNs = nowNs;
    }
}
