package io.nvmeof.rdma.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.congestion.CongestionControl;
import io.nvmeof.rdma.congestion.RateLimit;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.link.simulated.SimulatedNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.PeerPath;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.RetryPolicy;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CongestionTest {
    private static final int MTU = 1024;
    private static final int WIRE_BYTES = MTU + 12 + 70;
    private static final int DATA_CLASS = TrafficClass.ofDscp(26);
    private static final long SPACING_NS = 50_000;

    private record Sent(long atNs, Opcode opcode, int trafficClass, String headers) {}

    private final VirtualTime time = new VirtualTime();
    private final SimulatedNetwork network = new SimulatedNetwork(time, 1);
    private final FixedRate control = new FixedRate();
    private Side near = new Side("192.0.2.1", control);
    private final Side far = new Side("192.0.2.2", control);
    private QueuePair nearPair;
    private QueuePair farPair;

    @Test
    void dataAndAcksAreEcnCapableAlike() {
        connect(TrafficClass.marked(DATA_CLASS));
        near.write(nearPair, far, 4 * MTU);
        run(1);
        assertThat(near.sent).extracting(Sent::trafficClass).containsOnly(0x6A);
        assertThat(far.sent).extracting(Sent::trafficClass).containsOnly(0x6A);
        assertThat(far.end.count(Counter.CNPS_SENT)).isZero();
    }

    @Test
    void aMarkDrawsACnpAndAMarkedCnpDrawsNone() {
        connect(DATA_CLASS);
        far.marksOpcode = code -> code == Opcode.CONGESTION_NOTIFICATION.code();
        slowDown(near, nearPair, far);
        String expected = "8100ffff40%06x00000000".formatted(nearPair.number()) + "00".repeat(16);
        assertThat(far.sent(Opcode.Family.NOTIFICATION)).singleElement().satisfies(cnp -> {
            assertThat(cnp.headers()).isEqualTo(expected);
            assertThat(TrafficClass.dscp(cnp.trafficClass())).isEqualTo(48);
        });
        assertThat(far.end.count(Counter.ECN_MARKS_RECEIVED)).isOne();
        assertThat(far.end.count(Counter.CNPS_SENT)).isOne();
        assertThat(near.end.count(Counter.CNPS_RECEIVED)).isOne();
        assertThat(near.end.count(Counter.CNPS_SENT)).isZero();
    }

    @Test
    void cnpsKeepTheirSpacing() {
        connect(DATA_CLASS);
        slowDown(near, nearPair, far);
        far.sent.clear();
        near.marksOpcode = _ -> true;
        near.write(nearPair, far, 100 * MTU);
        run(2);
        List<Sent> cnps = far.sent(Opcode.Family.NOTIFICATION);
        assertThat(cnps).hasSize(19);
        assertThat(cnps.getLast().atNs() - cnps.getFirst().atNs()).isEqualTo(18 * SPACING_NS);
    }

    @ParameterizedTest
    @ValueSource(doubles = {1e6, 1e9, 800e9})
    void requestsKeepTheRateWithoutTimeouts(double bitsPerSecond) {
        control.bitsPerSecond = bitsPerSecond;
        connect(DATA_CLASS);
        slowDown(near, nearPair, far);
        near.write(nearPair, far, 500 * MTU);
        run(5000);
        assertThat(rateOf(near.sent(Opcode.Family.WRITE))).isCloseTo(bitsPerSecond, withinPercentage(0.1));
        assertThat(near.end.count(Counter.ACK_TIMEOUTS)).isZero();
        assertThat(near.end.statuses()).containsExactly(Completion.Status.SUCCESS, Completion.Status.SUCCESS);
    }

    @Test
    void readResponsesAndRequestsShareTheRate() {
        connect(DATA_CLASS);
        slowDown(near, nearPair, far);
        near.write(nearPair, far, 200 * MTU);
        farPair.postSend(far.end.work.read(1, 0, near.end.region.remoteKey()).add(far.end.region, 0, 200 * MTU));
        run(5);
        assertThat(rateOf(near.sent)).isCloseTo(1e9, withinPercentage(1));
        assertThat(rateOf(near.sent(Opcode.Family.READ_RESPONSE))).isCloseTo(0.5e9, withinPercentage(10));
    }

    @Test
    void aHeldQueuePairSleepsButStillAcknowledges() {
        control.bitsPerSecond = 1e6;
        connect(DATA_CLASS);
        slowDown(near, nearPair, far);
        near.write(nearPair, far, 10 * MTU);
        run(1);
        near.polls = 0;
        far.write(farPair, near, MTU);
        run(2);
        assertThat(far.end.statuses()).containsExactly(Completion.Status.SUCCESS);
        assertThat(near.sent(Opcode.Family.WRITE)).hasSize(1);
        assertThat(near.polls).isLessThan(12);
    }

    @Test
    void aLimitStartsFromTheRecentRateAndEnds() {
        connect(DATA_CLASS);
        near.write(nearPair, far, 500 * MTU);
        run(100);
        for (int millisecond = 0; millisecond < 35; millisecond++) {
            near.write(nearPair, far, 10 * MTU);
            run(1);
        }
        slowDown(near, nearPair, far);
        assertThat(control.startBitsPerSecond).isCloseTo(10.0 * WIRE_BYTES * 8 * 1000, withinPercentage(2));
        control.bitsPerSecond = RateLimit.LIFTED;
        near.write(nearPair, far, 10 * MTU);
        run(1);
        assertThat(near.sent)
                .hasSize(10)
                .extracting(Sent::atNs)
                .containsOnly(near.sent.getFirst().atNs());
    }

    @Test
    void aPausedPriorityHoldsBackNeitherCnpsNorOtherPriorities() {
        connect(DATA_CLASS);
        QueuePair pausedNear = nearPair;
        QueuePair pausedFar = farPair;
        connect(0);
        near.pausedPriority = TrafficClass.priority(DATA_CLASS);
        far.write(pausedFar, near, 1000 * MTU);
        near.write(pausedNear, far, MTU);
        far.marksOpcode = _ -> true;
        run(1);
        far.marksOpcode = _ -> false;
        run(5);
        far.write(farPair, near, MTU);
        run(1);
        assertThat(near.end.count(Counter.CNPS_SENT)).isPositive();
        assertThat(near.sent(Opcode.Family.WRITE)).isEmpty();
        assertThat(far.end.statuses()).containsExactly(Completion.Status.SUCCESS);
    }

    @Test
    void withoutCongestionControlMarksAndCnpsAreOnlyCounted() {
        near = new Side("192.0.2.3", null);
        connect(DATA_CLASS);
        far.marksOpcode = code -> code == Opcode.ACKNOWLEDGE.code();
        slowDown(near, nearPair, far);
        near.write(nearPair, far, 10 * MTU);
        run(1);
        assertThat(near.sent).extracting(Sent::trafficClass).containsOnly(DATA_CLASS);
        assertThat(near.sent)
                .hasSize(10)
                .extracting(Sent::atNs)
                .containsOnly(near.sent.getFirst().atNs());
        assertThat(near.end.count(Counter.CNPS_RECEIVED)).isOne();
        assertThat(near.end.count(Counter.ECN_MARKS_RECEIVED)).isEqualTo(2);
    }

    private void connect(int trafficClass) {
        nearPair = near.end.newQueuePair(null);
        farPair = far.end.newQueuePair(null);
        near.join(nearPair, far, farPair, trafficClass);
        far.join(farPair, near, nearPair, trafficClass);
    }

    /** Has one packet marked, so that its sender gets a CNP. */
    private void slowDown(Side sender, QueuePair queuePair, Side receiver) {
        sender.marksOpcode = _ -> true;
        sender.write(queuePair, receiver, 1);
        run(1);
        sender.marksOpcode = _ -> false;
        sender.sent.clear();
    }

    private void run(int milliseconds) {
        near.end.loop.wakeup();
        far.end.loop.wakeup();
        time.runFor(Duration.ofMillis(milliseconds));
    }

    private static double rateOf(List<Sent> packets) {
        return (packets.size() - 1)
                * WIRE_BYTES
                * 8e9
                / (packets.getLast().atNs() - packets.getFirst().atNs());
    }

    private static final class FixedRate implements CongestionControl, RateLimit {
        double bitsPerSecond = 1e9;
        double startBitsPerSecond;

        @Override
        public Duration notificationSpacing() {
            return Duration.ofNanos(SPACING_NS);
        }

        @Override
        public RateLimit newLimit(double sendingBitsPerSecond, long nowNs) {
            startBitsPerSecond = sendingBitsPerSecond;
            return this;
        }

        @Override
        public void onNotification(long nowNs) {}

        @Override
        public void onSent(long bytes, long nowNs) {}

        @Override
        public double bitsPerSecond(long nowNs) {
            return bitsPerSecond;
        }
    }

    /** A device, and a link for it that records, marks and pauses. */
    private final class Side implements Link {
        final List<Sent> sent = new ArrayList<>();
        final Link link;
        final End end;
        IntPredicate marksOpcode = _ -> false;
        int pausedPriority = -1;
        int polls;

        Side(String address, CongestionControl congestionControl) {
            Loop loop = time.newLoop();
            link = network.attach(loop, Gid.parse(address));
            end = new End(loop, this, DeviceOptions.defaults().withSeed(1).withCongestionControl(congestionControl));
        }

        void join(QueuePair pair, Side peer, QueuePair peerPair, int trafficClass) {
            pair.readyToReceive(new PeerPath(
                    address(),
                    peer.address(),
                    peerPair.number(),
                    PathMtu.MTU_1024,
                    0,
                    0,
                    4,
                    4,
                    trafficClass,
                    RetryPolicy.DEFAULT));
            pair.readyToSend();
        }

        void write(QueuePair pair, Side peer, int length) {
            pair.postSend(end.work.write(0, 0, peer.end.region.remoteKey()).add(end.region, 0, length));
        }

        List<Sent> sent(Opcode.Family family) {
            return sent.stream()
                    .filter(packet -> packet.opcode().family() == family)
                    .toList();
        }

        @Override
        public Gid address() {
            return link.address();
        }

        @Override
        public Counters counters() {
            return link.counters();
        }

        @Override
        public PathMtu pathMtu(Gid remote) {
            return link.pathMtu(remote);
        }

        @Override
        public int windowBytes() {
            return 512 * MTU;
        }

        @Override
        public void start(FrameHandler handler) {
            link.start(handler);
        }

        @Override
        public int poll(long nowNs) {
            polls++;
            return 0;
        }

        @Override
        public Frame claim(int trafficClass) {
            return TrafficClass.priority(trafficClass) == pausedPriority ? null : link.claim(trafficClass);
        }

        @Override
        public void send(Frame frame, long nowNs) {
            Opcode opcode = Bth.opcode(frame.header());
            String headers = HexFormat.of().formatHex(frame.header().byteArray(), 0, frame.headerLength());
            sent.add(new Sent(nowNs, opcode, frame.trafficClass(), headers));
            if (marksOpcode.test(opcode.code())) {
                frame.setTrafficClass(TrafficClass.marked(frame.trafficClass()));
            }
            link.send(frame, nowNs);
        }

        @Override
        public void flush(long nowNs) {}

        @Override
        public void close() {}
    }
}
