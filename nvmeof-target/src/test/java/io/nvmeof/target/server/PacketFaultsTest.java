package io.nvmeof.target.server;

import static io.nvmeof.target.fault.FaultAction.DELAY_PACKET;
import static io.nvmeof.target.fault.FaultAction.DROP_PACKET;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.link.Direction;
import io.nvmeof.target.fault.Fault;
import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.fault.PacketKind;
import io.nvmeof.target.fault.QueueMatch;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.spec.IoOpcode;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each packet fault leaves its mark in the counters, and none reaches the data. */
class PacketFaultsTest {
    private static final int BLOCKS = 64;

    private final TwoPortRig rig = new TwoPortRig();

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest
    @CsvSource({
        "DROP_PACKET, IN, PACKETS_RETRANSMITTED",
        "DROP_PACKET, OUT, PACKETS_RETRANSMITTED",
        "CORRUPT_PACKET, IN, DROP_BAD_ICRC",
        "CORRUPT_PACKET, OUT, PACKETS_RETRANSMITTED",
        "DUPLICATE_PACKET, IN, DUPLICATES",
        "REORDER_PACKET, IN, DROP_OUT_OF_SEQUENCE",
        "REORDER_PACKET, OUT, SEQUENCE_NAKS_RECEIVED",
        "ECN_MARK, IN, CNPS_SENT",
        "ECN_MARK, OUT, CNPS_RECEIVED",
        "RNR, , RNR_NAKS_SENT"
    })
    void theTransportRecovers(FaultAction action, Direction direction, Counter sign) throws IOException {
        TestHost host = rig.connect("a", 1);
        exchangeData(host);
        assertThat(rig.counters(1).get(sign)).isZero();

        FaultRule rule = FaultRule.of(action).probability(0.05);
        Fault fault = rig.faults.add(direction == null ? rule : rule.direction(direction));
        exchangeData(host);
        assertThat(fault.hits()).isPositive();
        assertThat(rig.counters(1).get(sign)).isPositive();
    }

    @Test
    void delaysOnlyThePacketsThatMatch() throws IOException {
        TestHost slow = rig.connect("a", 1);
        TestHost other = rig.connect("b", 1);
        FaultRule rule = FaultRule.of(DELAY_PACKET).delay(Duration.ofMillis(3)).host(TwoPortRig.hostNqn("a"));
        Fault fault = rig.faults.add(rule.packet(PacketKind.SEND).queue(QueueMatch.IO));
        assertThat(timeOfRead(other)).isLessThan(Duration.ofMillis(1));
        assertThat(timeOfRead(slow)).isBetween(Duration.ofMillis(6), Duration.ofMillis(7));
        assertThat(fault.hits()).isEqualTo(2);
    }

    @Test
    void connectionManagementOutlastsLostPackets() throws IOException {
        Fault fault =
                rig.faults.add(FaultRule.of(DROP_PACKET).packet(PacketKind.CM).count(2));
        assertThat(rig.connect("a", 1).read()).isZero();
        assertThat(rig.counters(1).get(Counter.DROP_BY_FAULT)).isEqualTo(2);
        assertThat(fault.isActive()).isFalse();
    }

    private Duration timeOfRead(TestHost host) {
        long startNs = rig.time.nowNs();
        assertThat(host.read()).isZero();
        return Duration.ofNanos(rig.time.nowNs() - startNs);
    }

    private void exchangeData(TestHost host) {
        for (int value = 1; value < 40; value += 2) {
            Command first = TestHost.blocks(IoOpcode.WRITE, 0, BLOCKS, value);
            Command second = TestHost.blocks(IoOpcode.WRITE, BLOCKS, BLOCKS, value + 1);
            assertThat(rig.await(host.sendTogether(first, second))).containsOnly(0);
            Command firstRead = TestHost.blocks(IoOpcode.READ, 0, BLOCKS, 0);
            Command secondRead = TestHost.blocks(IoOpcode.READ, BLOCKS, BLOCKS, 0);
            assertThat(rig.await(host.sendTogether(firstRead, secondRead))).containsOnly(0);
            assertThat(firstRead.data().mismatch(first.data())).isNegative();
            assertThat(secondRead.data().mismatch(second.data())).isNegative();
        }
    }
}
