package io.nvmeof.rdma.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.engine.End.Done;
import io.nvmeof.rdma.engine.Rig.Packet;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.simulated.Impairments;
import io.nvmeof.rdma.verbs.Completion.Status;
import io.nvmeof.rdma.verbs.RetryPolicy;
import io.nvmeof.rdma.wire.Opcode;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How the transport gets over a network's faults, and when it gives up. */
class RecoveryTest {
    private static final Duration LONG = Duration.ofSeconds(60);

    private final Rig rig = new Rig();
    private final End near = rig.near;
    private final End far = rig.far;

    @Test
    void aGapDrawsOneNakAndIsResentFromThere() {
        rig.dropFirst(1, packet -> packet.index() == 2);
        rig.connect().write(1, 0, 6 * 1024);
        rig.settle();
        assertThat(rig.sent(Opcode.Family.WRITE))
                .extracting(Packet::index)
                .containsExactly(0, 1, 2, 3, 4, 5, 2, 3, 4, 5);
        assertThat(far.count(Counter.SEQUENCE_NAKS_SENT)).isOne();
        assertThat(near.statuses()).containsExactly(Status.SUCCESS);
        rig.assertSameBytes(0, 6 * 1024);
    }

    @Test
    void aLostResendIsRepeatedLongBeforeTheTimeout() {
        measureRoundTrip();
        rig.dropFirst(3, packet -> packet.fromNear() && packet.index() == 2);
        rig.write(2, 0, 6 * 1024);
        rig.settle();
        assertThat(near.statuses()).containsExactly(Status.SUCCESS, Status.SUCCESS);
        rig.assertSameBytes(0, 6 * 1024);
    }

    @Test
    void aPeerThatIsOnlySlowGetsNoEarlyResend() {
        measureRoundTrip();
        rig.drop = packet -> !packet.fromNear();
        rig.write(2, 0, 100);
        rig.settle();
        assertThat(near.count(Counter.PACKETS_RETRANSMITTED)).isZero();
    }

    @Test
    void oneLossEarnsOnlyAFewEarlyResends() {
        measureRoundTrip();
        rig.drop = packet -> packet.index() == 1 && packet.fromNear();
        rig.write(2, 0, 2 * 1024);
        rig.settle();
        assertThat(near.count(Counter.ACK_TIMEOUTS)).isEqualTo(4);
    }

    private void measureRoundTrip() {
        rig.connect().write(1, 0, 100);
        rig.settle();
    }

    @Test
    void aSendWhoseAckIsLostIsDeliveredOnce() {
        rig.dropFirst(2, packet -> packet.opcode() == Opcode.ACKNOWLEDGE);
        rig.connect().receive(1, 0, 10);
        rig.receive(2, 0, 10);
        rig.send(3, 0, 10);
        rig.run(LONG);
        assertThat(far.done).extracting(Done::id).containsExactly(1L);
        assertThat(near.statuses()).containsExactly(Status.SUCCESS);
        assertThat(near.count(Counter.ACK_TIMEOUTS)).isEqualTo(2);
    }

    @Test
    void aReadResumesAtItsLostResponseAndALaterAckDoesNotSkipIt() {
        rig.dropFirst(2, packet -> packet.opcode().family() == Opcode.Family.READ_RESPONSE && packet.index() == 30);
        rig.connect().read(1, 0, 64 * 1024);
        rig.write(2, 100_000, 10);
        rig.settle();
        assertThat(rig.sent(Opcode.Family.READ_REQUEST))
                .extracting(Packet::index)
                .containsExactly(0, 30, 30);
        assertThat(near.done).extracting(Done::id).containsExactly(1L, 2L);
        rig.assertSameBytes(0, 64 * 1024);
    }

    @Test
    void anAckBeyondAReadWithNoResponsesAsksAgainAtOnce() {
        rig.dropFirst(1, packet -> packet.opcode() == Opcode.READ_RESPONSE_ONLY);
        rig.connect().read(1, 0, 100);
        rig.write(2, 1000, 10);
        rig.settle();
        assertThat(near.statuses()).containsExactly(Status.SUCCESS, Status.SUCCESS);
        rig.assertSameBytes(0, 100);
    }

    @Test
    void noMoreReadsAreOutstandingThanThePeerAllows() {
        rig.drop = packet -> !packet.fromNear();
        rig.connect();
        IntStream.range(0, 10).forEach(id -> rig.read(id, 0, 10));
        rig.settle();
        assertThat(rig.sent(Opcode.Family.READ_REQUEST)).hasSize(Rig.READ_DEPTH);
    }

    @Test
    void aSendWaitsAMinuteForItsReceiveAndNoLonger() {
        rig.connect().send(1, 0, 10);
        rig.run(Duration.ofSeconds(59));
        assertThat(near.done).isEmpty();
        rig.run(Duration.ofSeconds(2));
        assertThat(near.statuses()).containsExactly(Status.RNR_RETRY_EXCEEDED);
    }

    /** The process stops while the requester keeps quiet, or while its second try is on its way. */
    @ParameterizedTest
    @ValueSource(ints = {100, 665})
    void timeThatTheProcessStoodStillIsNoPartOfThatMinute(int microsecondsBefore) {
        rig.connect().send(1, 0, 10);
        rig.run(Duration.ofNanos(microsecondsBefore * 1000L));
        rig.standStill(Duration.ofMinutes(5));
        rig.run(Duration.ofSeconds(59));
        assertThat(near.done).isEmpty();
        rig.run(Duration.ofSeconds(2));
        assertThat(near.statuses()).containsExactly(Status.RNR_RETRY_EXCEEDED);
    }

    @Test
    void aPeerCannotStretchThatMinuteByAnsweringSlowly() {
        rig.network.impair(Impairments.NONE.withDelay(Duration.ofMillis(200)));
        rig.connect().send(1, 0, 10);
        rig.run(Duration.ofSeconds(62));
        assertThat(near.statuses()).containsExactly(Status.RNR_RETRY_EXCEEDED);
    }

    @Test
    void aSendGoesThroughOnceItsReceiveIsPosted() {
        rig.connect().send(1, 0, 3000);
        rig.run(Duration.ofSeconds(6));
        assertThat(near.done).isEmpty();
        rig.receive(2, 0, 3000);
        rig.settle();
        assertThat(near.statuses()).containsExactly(Status.SUCCESS);
        rig.assertSameBytes(0, 3000);
    }

    @Test
    void limitedRnrRetriesRunOut() {
        rig.retry = new RetryPolicy(17, 7, 2);
        rig.connect().send(1, 0, 10);
        rig.run(LONG);
        assertThat(near.statuses()).containsExactly(Status.RNR_RETRY_EXCEEDED);
        assertThat(rig.sent(Opcode.Family.SEND)).hasSize(3);
    }

    @Test
    void aSilentPeerIsGivenAllItsRetriesAndNoMore() {
        rig.drop = _ -> true;
        rig.connect().write(1, 0, 10);
        rig.write(2, 0, 10);
        rig.run(Duration.ofNanos(8 * rig.retry.ackTimeoutNs() - 1));
        assertThat(near.done).isEmpty();
        rig.run(Duration.ofNanos(rig.retry.ackTimeoutNs()));
        assertThat(near.statuses()).containsExactly(Status.RETRY_EXCEEDED, Status.FLUSHED);
        assertThat(near.failures).containsExactly("the peer stopped answering");
    }

    @Test
    void aPathThatDropsLargeFramesIsNamed() {
        rig.mtu = PathMtu.MTU_4096;
        rig.network.impair(Impairments.NONE.withMaxPayloadBytes(1400));
        rig.connect().write(1, 0, 100);
        rig.write(2, 0, 8192);
        rig.run(LONG);
        assertThat(near.statuses()).containsExactly(Status.SUCCESS, Status.RETRY_EXCEEDED);
        assertThat(near.failures).singleElement().asString().contains("path MTU is 4096");
    }

    @Test
    void queuePairsToOnePeerShareItsWindowAndAllGetTheirTurn() {
        Rig windowed = new Rig(1, 16 * 1024);
        windowed.drop = packet -> !packet.fromNear();
        for (int id = 0; id < 40; id++) {
            windowed.connect().write(id, id * 8192, 8192);
        }
        windowed.settle();
        assertThat(windowed.sent(Opcode.Family.WRITE)).hasSize(16);
        windowed.drop = _ -> false;
        windowed.run(LONG);
        assertThat(windowed.near.statuses()).hasSize(40).containsOnly(Status.SUCCESS);
        windowed.assertSameBytes(0, 40 * 8192);
    }

    @Test
    void aLongReadIsAskedForInPartsThatFitTheWindow() {
        Rig windowed = new Rig(1, 16 * 1024).connect();
        windowed.read(1, 0, 30 * 1024);
        windowed.settle();
        assertThat(windowed.sent(Opcode.Family.READ_REQUEST))
                .extracting(Packet::index)
                .containsExactly(0, 8, 16, 24);
        windowed.assertSameBytes(0, 30 * 1024);
    }

    static LongStream seeds() {
        return LongStream.range(0, 60);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void mixedWorkCompletesOnceAndInOrderThroughEveryFault(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Rig faulty = new Rig(seed, random.nextBoolean() ? Link.NO_WINDOW : random.nextInt(8192, 200_000));
        faulty.mtu = PathMtu.ofCode(random.nextInt(1, 6)).orElseThrow();
        faulty.network.impair(Impairments.NONE
                .withLoss(random.nextDouble(0.1))
                .withDuplication(random.nextDouble(0.1))
                .withReordering(random.nextDouble(0.1))
                .withCorruption(random.nextDouble(0.1)));
        faulty.connect();
        int offset = 0;
        for (int id = 0; id < 50; id++) {
            int length = random.nextInt(random.nextBoolean() ? 100 : 20_000);
            switch (random.nextInt(3)) {
                case 0 -> faulty.write(id, offset, length);
                case 1 -> faulty.read(id, offset, length);
                default -> {
                    faulty.receive(id, offset, length);
                    faulty.send(id, offset, length);
                }
            }
            offset += length;
        }
        faulty.run(LONG);
        assertThat(faulty.near.statuses()).hasSize(50).containsOnly(Status.SUCCESS);
        assertThat(faulty.near.done).extracting(Done::id).isSorted().doesNotHaveDuplicates();
        faulty.assertSameBytes(0, offset);
    }
}
