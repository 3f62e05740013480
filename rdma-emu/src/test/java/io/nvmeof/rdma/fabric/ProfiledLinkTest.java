package io.nvmeof.rdma.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.fabric.topology.Ecn;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.cable.CableFaults;
import io.nvmeof.rdma.link.cable.CableSpec;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.link.simulated.Impairments;
import io.nvmeof.rdma.link.simulated.SimulatedNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.wire.Bth;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProfiledLinkTest {
    private static final long DELAY_NS = 2_000_000;
    private static final long NETWORK_DELAY_NS = Impairments.NONE.delay().toNanos();

    /** 1024 bytes and their 82 of overhead, at 1 Gb/s. */
    private static final long FRAME_NS = 1106 * 8;

    private final VirtualTime time = new VirtualTime();
    private final SimulatedNetwork network = new SimulatedNetwork(time, 1);
    private Talker near;
    private Talker far;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void eachDirectionHasTheRateAndTheDelay(boolean outbound) {
        start(1e9, CableFaults.NONE, 1 << 20, Ecn.OFF);
        Talker receiver = outbound ? far : near;
        (outbound ? near : far).send(receiver, 500, 1024, 0);
        time.runFor(Duration.ofSeconds(1));
        assertThat(receiver.received).isEqualTo(500);
        assertThat(receiver.corrupt + receiver.reordered + receiver.marked).isZero();
        assertThat(receiver.firstArrivalNs).isEqualTo(NETWORK_DELAY_NS + FRAME_NS + DELAY_NS);
        assertThat(receiver.lastArrivalNs - receiver.firstArrivalNs).isEqualTo(499 * FRAME_NS);
    }

    @Test
    void aFullQueueMakesThisEndWaitAndDropsWhatThePeerSends() {
        start(1e9, CableFaults.NONE, 100 * 1086, new Ecn(0, 0, 1));
        near.send(far, 1000, 1024, 0);
        far.send(near, 1000, 1024, 0);
        time.runFor(Duration.ofSeconds(1));
        assertThat(far.received).isEqualTo(1000);
        assertThat(far.marked).isEqualTo(998);
        assertThat(near.received).isEqualTo(101);
        assertThat(near.link.counters().get(Counter.DROP_BY_PROFILE)).isEqualTo(899);
    }

    @Test
    void lossesAreCounted() {
        start(1e9, new CableFaults(0, 0.1, 0, List.of(), List.of()), 1 << 20, Ecn.OFF);
        near.send(far, 10_000, 256, 0);
        time.runFor(Duration.ofSeconds(1));
        assertThat(far.received).isCloseTo(9000, withinPercentage(1));
        assertThat(near.link.counters().get(Counter.DROP_BY_PROFILE)).isEqualTo(10_000 - far.received);
    }

    @Test
    void aLongFastLineHoldsNoMoreThanItsMemory() {
        start(800e9, CableFaults.NONE, 1 << 20, Ecn.OFF);
        near.send(far, 10_000, 4096, 0);
        time.runFor(Duration.ofNanos(DELAY_NS - 1));
        assertThat(near.sent).isBetween(8000, 8192);
        time.runFor(Duration.ofSeconds(1));
        assertThat(far.received).isEqualTo(10_000);
    }

    @Test
    void closingSendsWhatIsUnderWay() {
        start(1e9, CableFaults.NONE, 1 << 20, Ecn.OFF);
        near.send(far, 10, 1024, 0);
        time.runFor(Duration.ofNanos(1));
        near.link.close();
        time.runFor(Duration.ofNanos(NETWORK_DELAY_NS));
        assertThat(far.received).isEqualTo(10);
    }

    @Test
    void aFrameKeepsItsFlowSoThatQueuePairsShareNoBatch() {
        Frame sent = new Frame();
        sent.setHeaderLength(Bth.LENGTH);
        sent.setFlow(77);
        Frame passedOn = new Frame();

        passedOn.copyFrom(new PacketPool(1).copyOf(sent, Framing.ROCE_V2).frame());

        assertThat(passedOn.flow()).isEqualTo(77);
    }

    private void start(double bitsPerSecond, CableFaults faults, long bufferBytes, Ecn ecn) {
        Profile profile = new Profile(new CableSpec(bitsPerSecond, DELAY_NS, 0, 9000, faults), bufferBytes, ecn, 1);
        Loop nearLoop = time.newLoop();
        Loop farLoop = time.newLoop();
        near = new Talker(nearLoop, profile.inFrontOf(network.attach(nearLoop, Gid.parse("192.0.2.1")), nearLoop));
        far = new Talker(farLoop, network.attach(farLoop, Gid.parse("192.0.2.2")));
    }
}
