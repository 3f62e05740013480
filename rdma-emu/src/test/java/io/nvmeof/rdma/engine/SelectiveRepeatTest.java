package io.nvmeof.rdma.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.congestion.Hpcc;
import io.nvmeof.rdma.congestion.Timely;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.local.LocalNetwork;
import io.nvmeof.rdma.link.simulated.Impairments;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.SelectiveRepeat;
import io.nvmeof.rdma.wire.Opcode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SelectiveRepeatTest {
    private static final int KIB = 1024;
    private static final Duration LOW = Duration.ofNanos(100_000);
    private static final Duration HIGH = Duration.ofNanos(320_000);

    private static DeviceOptions selective(int windowBytes) {
        return DeviceOptions.defaults().withSelectiveRepeat(new SelectiveRepeat(windowBytes, LOW, HIGH));
    }

    private final Rig rig = new Rig(1, Link.NO_WINDOW, selective(64 * KIB), selective(64 * KIB)).connect();

    private void dropOnce(Opcode.Family family, Integer... indexes) {
        Set<Integer> left = new HashSet<>(List.of(indexes));
        rig.drop = packet -> packet.opcode().family() == family && left.remove(packet.index());
    }

    @Test
    void onlyTheLostPacketsOfAWriteAreRepeated() {
        dropOnce(Opcode.Family.WRITE, 0, 7, 8);
        rig.write(1, 0, 20 * KIB);
        rig.settle();

        assertThat(rig.sent(Opcode.Family.WRITE).stream().skip(20).map(Rig.Packet::index))
                .containsExactly(0, 7, 8);
        assertThat(rig.near.count(Counter.ACK_TIMEOUTS)).isZero();
        assertThat(rig.near.statuses()).containsExactly(Completion.Status.SUCCESS);
        rig.assertSameBytes(0, 20 * KIB);
    }

    @Test
    void onlyTheLostResponsesOfAReadAreAskedForAgain() {
        dropOnce(Opcode.Family.READ_RESPONSE, 2, 3, 9);
        rig.read(1, 0, 20 * KIB);
        rig.settle();

        assertThat(rig.sent(Opcode.Family.READ_RESPONSE).stream().skip(20).map(Rig.Packet::index))
                .containsExactly(2, 3, 9);
        assertThat(rig.near.count(Counter.ACK_TIMEOUTS)).isZero();
        rig.assertSameBytes(0, 20 * KIB);
    }

    @Test
    void aLostTailCostsOneTimeout() {
        dropOnce(Opcode.Family.WRITE, 15, 16, 17, 18, 19);
        rig.write(1, 0, 20 * KIB);
        rig.settle();

        assertThat(rig.sent(Opcode.Family.WRITE)).hasSize(25);
        assertThat(rig.near.count(Counter.ACK_TIMEOUTS)).isOne();
        rig.assertSameBytes(0, 20 * KIB);
    }

    @Test
    void theWindowBoundsWhatIsInFlightAndASilentPeerIsGivenUp() {
        rig.drop = _ -> true;
        rig.write(1, 0, 200 * KIB);
        rig.run(Duration.ofSeconds(10));

        assertThat(rig.packets.stream().mapToInt(Rig.Packet::index).max()).hasValue(63);
        assertThat(rig.near.statuses()).containsExactly(Completion.Status.RETRY_EXCEEDED);
    }

    static Stream<DeviceOptions> optionsForSimulation() {
        return Stream.of(
                selective(KIB),
                DeviceOptions.defaults().withCongestionControl(Hpcc.of(1_000_000_000, LOW)),
                DeviceOptions.defaults().withCongestionControl(Timely.of(1_000_000_000, LOW)));
    }

    @ParameterizedTest
    @MethodSource("optionsForSimulation")
    void aLinkThatIsNotSimulatedIsRefused(DeviceOptions options) {
        Loop loop = rig.time.newLoop();
        Link link = new LocalNetwork().attach(Gid.parse("192.0.2.9"));

        assertThatThrownBy(() -> SoftDevice.open(loop, link, options)).hasMessageContaining("need a simulated link");
    }

    /** Either end may have go-back-N, or a limit that goes by echoes, and receives are posted late. */
    @Test
    void mixedWorkCompletesOnceAndInOrderThroughEveryFault() {
        for (long seed = 0; seed < 100; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            Rig faulty = new Rig(seed, Link.NO_WINDOW, anyOptions(random), anyOptions(random));
            faulty.mtu = PathMtu.ofCode(random.nextInt(2, 6)).orElseThrow();
            faulty.network.impair(Impairments.NONE
                    .withLoss(random.nextDouble(0.15))
                    .withDuplication(random.nextDouble(0.1))
                    .withReordering(random.nextDouble(0.2))
                    .withCorruption(random.nextDouble(0.05)));
            faulty.connect();
            List<Runnable> receives = new ArrayList<>();
            int end = 0;
            for (int id = 0; id < 40; id++) {
                int offset = end;
                int length = random.nextInt(random.nextBoolean() ? 100 : 20_000);
                switch (random.nextInt(3)) {
                    case 0 -> faulty.write(id, offset, length);
                    case 1 -> faulty.read(id, offset, length);
                    default -> {
                        faulty.send(id, offset, length);
                        receives.add(() -> faulty.receive(0, offset, length));
                    }
                }
                end += length;
            }
            for (Runnable receive : receives) {
                faulty.run(Duration.ofNanos(random.nextInt(4) == 0 ? 1_000_000 : 0));
                receive.run();
            }
            faulty.run(Duration.ofSeconds(60));

            assertThat(faulty.near.statuses()).as("seed %d", seed).hasSize(40).containsOnly(Completion.Status.SUCCESS);
            assertThat(faulty.near.done).extracting(End.Done::id).isSorted().doesNotHaveDuplicates();
            assertThat(faulty.far.done).hasSameSizeAs(receives);
            faulty.assertSameBytes(0, end);
        }
    }

    private static DeviceOptions anyOptions(SplittableRandom random) {
        DeviceOptions options =
                random.nextInt(5) == 0 ? DeviceOptions.defaults() : selective(random.nextInt(1, 200_000));
        return switch (random.nextInt(4)) {
            case 0 -> options.withCongestionControl(Hpcc.of(1_000_000_000, LOW));
            case 1 -> options.withCongestionControl(Timely.of(1_000_000_000, LOW));
            default -> options;
        };
    }
}
