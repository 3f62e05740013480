package io.nvmeof.rdma.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.engine.End.Done;
import io.nvmeof.rdma.engine.Rig.Packet;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.local.LocalNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.Completion.Status;
import io.nvmeof.rdma.verbs.FastRegion;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.ReceiveQueue;
import io.nvmeof.rdma.verbs.WorkRequest;
import io.nvmeof.rdma.wire.Opcode;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What each operation does on a faultless network. */
class VerbsTest {
    private final Rig rig = new Rig();
    private final End near = rig.near;
    private final End far = rig.far;

    @ParameterizedTest
    @EnumSource
    void everyOperationCarriesEveryLengthAroundTheMtu(PathMtu mtu) {
        rig.mtu = mtu;
        rig.connect();
        int offset = 0;
        for (int length : new int[] {0, 1, 3, mtu.bytes() - 1, mtu.bytes(), mtu.bytes() + 1, 5 * mtu.bytes() + 2}) {
            byte[] after = far.bytes(offset + 3L * length, 8);
            rig.receive(0, offset, length);
            rig.send(1, offset, length);
            rig.write(2, offset + length, length);
            rig.read(3, offset + 2 * length, length);
            rig.settle();
            rig.assertSameBytes(offset, 3 * length);
            assertThat(far.bytes(offset + 3L * length, 8)).isEqualTo(after);
            assertThat(far.done.getLast().length()).isEqualTo(length);
            offset += 3 * length;
        }
        assertThat(near.statuses()).hasSize(21).containsOnly(Status.SUCCESS);
        assertThat(near.count(Counter.PACKETS_RETRANSMITTED)).isZero();
    }

    @Test
    void aMessageIsCutAtTheMtuAndOnlyItsLastPacketAsksForAnAck() {
        rig.connect().write(1, 0, 2049);
        rig.settle();
        assertThat(rig.packets)
                .containsExactly(
                        new Packet(true, Opcode.WRITE_FIRST, 0, 1024, false),
                        new Packet(true, Opcode.WRITE_MIDDLE, 1, 1024, false),
                        new Packet(true, Opcode.WRITE_LAST, 2, 1, true),
                        new Packet(false, Opcode.ACKNOWLEDGE, 2, 0, false));
    }

    @Test
    void oneAckCoversAllMessagesOfATurn() {
        rig.connect();
        IntStream.range(0, 20).forEach(id -> rig.write(id, 0, 100));
        rig.settle();
        assertThat(near.done).hasSize(20);
        assertThat(rig.sent(Opcode.Family.ACKNOWLEDGE)).hasSize(1);
    }

    @Test
    void listsGatherAndScatterAcrossPacketBounds() {
        rig.connect();
        rig.farPair.postReceive(far.work.receive(1).add(far.region, 9000, 1500).add(far.region, 20_000, 2000));
        rig.nearPair.postSend(near.work
                .send(2)
                .add(near.region, 0, 64)
                .add(near.region, 500, 0)
                .add(near.region, 5000, 3000));
        rig.settle();
        assertThat(far.bytes(9000, 64)).isEqualTo(near.bytes(0, 64));
        assertThat(far.bytes(9064, 1436)).isEqualTo(near.bytes(5000, 1436));
        assertThat(far.bytes(20_000, 1564)).isEqualTo(near.bytes(6436, 1564));
    }

    @Test
    void immediateDataArrivesWithSendsAndWrites() {
        rig.connect();
        rig.receive(1, 0, 10);
        rig.receive(2, 0, 0);
        rig.nearPair.postSend(near.work.send(0).add(near.region, 0, 10).withImmediate(-7));
        rig.nearPair.postSend(near.work
                .write(0, 100, far.region.remoteKey())
                .add(near.region, 100, 3000)
                .withImmediate(9));
        rig.settle();
        assertThat(far.done)
                .containsExactly(
                        new Done(1, Operation.RECEIVE, Status.SUCCESS, 10, -7, null),
                        new Done(2, Operation.RECEIVE_WRITE, Status.SUCCESS, 3000, 9, null));
        rig.assertSameBytes(100, 3000);
    }

    @Test
    void unsignalledWorkShowsOnlyWhenItFails() {
        rig.connect();
        int key = far.region.remoteKey();
        rig.nearPair.postSend(near.work.write(1, 0, key).add(near.region, 0, 8).unsignalled());
        rig.nearPair.postSend(
                near.work.write(2, End.MEMORY_BYTES, key).add(near.region, 0, 8).unsignalled());
        rig.settle();
        assertThat(near.done).extracting(Done::id).containsExactly(2L);
        rig.assertSameBytes(0, 8);
    }

    @Test
    void aSharedReceiveQueueServesSeveralQueuePairsAndOutlivesThem() {
        ReceiveQueue shared = far.domain.createSharedReceiveQueue(3);
        for (int id = 0; id < 3; id++) {
            assertThat(shared.postReceive(far.work.receive(id).add(far.region, id * 100L, 100)))
                    .isTrue();
        }
        assertThat(shared.postReceive(far.work.receive(3))).isFalse();
        for (int id = 0; id < 3; id++) {
            rig.connect(shared).send(id, id * 100, 100);
            rig.settle();
            rig.farPair.close();
        }
        assertThat(far.statuses()).containsExactly(Status.SUCCESS, Status.SUCCESS, Status.SUCCESS);
        rig.assertSameBytes(0, 300);
    }

    @Test
    void aSendInvalidatesAFastRegionUntilItIsBoundAgain() {
        rig.connect();
        FastRegion fast = far.domain.allocateFastRegion();
        fast.bind(far.memory, 4096, 100, Access.REMOTE_WRITE);
        int key = fast.remoteKey();
        rig.receive(1, 0, 0);
        rig.nearPair.postSend(near.work.write(1, 0, key).add(near.region, 4096, 100));
        rig.nearPair.postSend(near.work.sendAndInvalidate(2, key));
        rig.settle();
        rig.assertSameBytes(4096, 100);
        assertThat(far.done.getFirst().key()).isEqualTo(key);

        fast.bind(far.memory, 0, 100, Access.REMOTE_WRITE);
        rig.nearPair.postSend(near.work.write(3, 0, key).add(near.region, 0, 100));
        rig.settle();
        assertThat(near.statuses()).containsExactly(Status.SUCCESS, Status.SUCCESS, Status.REMOTE_ACCESS_ERROR);
    }

    @ParameterizedTest
    @ValueSource(strings = {"key", "domain", "closed", "rights", "end", "wrap"})
    void aPeerReachesNothingOutsideItsKey(String mistake) {
        byte[] farBefore = far.bytes(0, 8192);
        byte[] nearBefore = near.bytes(0, 8192);
        for (Access access : List.of(Access.REMOTE_READ, Access.REMOTE_WRITE)) {
            Access other = access == Access.REMOTE_READ ? Access.REMOTE_WRITE : Access.REMOTE_READ;
            ProtectionDomain domain = mistake.equals("domain") ? far.device.allocateProtectionDomain() : far.domain;
            MemoryRegion target =
                    domain.register(far.memory.asSlice(0, 4096), mistake.equals("rights") ? other : access);
            int key = mistake.equals("key") ? target.remoteKey() + 1 : target.remoteKey();
            long address = Map.of("end", 1L, "wrap", -2048L).getOrDefault(mistake, 0L);
            if (mistake.equals("closed")) {
                target.close();
            }
            WorkRequest work =
                    access == Access.REMOTE_READ ? near.work.read(1, address, key) : near.work.write(1, address, key);
            rig.connect().nearPair.postSend(work.add(near.region, 0, 4096));
            rig.settle();
            assertThat(rig.farPair.state()).isEqualTo(QueuePair.State.ERROR);
        }
        assertThat(near.statuses()).containsExactly(Status.REMOTE_ACCESS_ERROR, Status.REMOTE_ACCESS_ERROR);
        assertThat(far.bytes(0, 8192)).isEqualTo(farBefore);
        assertThat(near.bytes(0, 8192)).isEqualTo(nearBefore);
    }

    @Test
    void aPeerCannotInvalidateAPlainRegion() {
        rig.connect().receive(1, 0, 0);
        rig.nearPair.postSend(near.work.sendAndInvalidate(2, far.region.remoteKey()));
        rig.settle();
        assertThat(near.statuses()).containsExactly(Status.REMOTE_ACCESS_ERROR);
    }

    @Test
    void anOverlongSendFailsBothEndsAndFlushesTheRest() {
        byte[] beyond = far.bytes(1500, 2000);
        rig.connect().receive(1, 0, 1500);
        rig.receive(2, 0, 1500);
        rig.send(3, 0, 1501);
        rig.write(4, 2000, 10);
        rig.settle();
        rig.send(5, 0, 1);
        rig.settle();
        assertThat(far.statuses()).containsExactly(Status.LOCAL_LENGTH_ERROR, Status.FLUSHED);
        assertThat(near.statuses()).containsExactly(Status.REMOTE_INVALID_REQUEST, Status.FLUSHED, Status.FLUSHED);
        assertThat(far.bytes(1500, 2000)).isEqualTo(beyond);
    }

    @Test
    void endsThatDisagreeOnTheMtuFailAndNameIt() {
        rig.nearPair = near.newQueuePair(null);
        rig.farPair = far.newQueuePair(null);
        rig.join(far, rig.farPair, near, rig.nearPair);
        rig.mtu = PathMtu.MTU_2048;
        rig.join(near, rig.nearPair, far, rig.farPair);
        rig.write(1, 0, 2000);
        rig.settle();
        assertThat(far.failures).singleElement().asString().contains("path MTU is 1024");
    }

    @Test
    void packetsFromAnotherAddressAreDropped() {
        rig.connect().receive(1, 0, 100);
        End stranger = rig.newEnd("192.0.2.9", 9, Link.NO_WINDOW);
        QueuePair forged = stranger.newQueuePair(null);
        rig.join(stranger, forged, far, rig.farPair);
        forged.postSend(stranger.work.send(1).add(stranger.region, 0, 10));
        rig.settle();
        assertThat(far.done).isEmpty();
        assertThat(far.count(Counter.DROP_WRONG_ADDRESS)).isOne();
    }

    @Test
    void theCallersMistakesThrowAtOnce() {
        rig.connect();
        MemoryRegion foreign = near.device.allocateProtectionDomain().register(near.memory, Access.LOCAL);
        assertThatThrownBy(() -> rig.nearPair.postSend(near.work.send(1).add(foreign, 0, 1)))
                .hasMessageContaining("another protection domain");
        assertThatThrownBy(() -> near.work.send(1).add(near.region, End.MEMORY_BYTES, 1))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> near.domain.register(MemorySegment.ofArray(new byte[8]), Access.LOCAL))
                .hasMessageContaining("off-heap");
        assertThatThrownBy(rig.nearPair::readyToSend).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void theLocalLinkCopiesStraightFromTheSendersRegion() {
        Loop loop = rig.time.newLoop();
        LocalNetwork local = new LocalNetwork();
        End first = new End(loop, local.attach(Gid.parse("::1")), 1);
        List<MemorySegment> delivered = new ArrayList<>();
        Link bare = local.attach(far.address);
        bare.start((frame, _) -> delivered.add(frame.payload()));
        QueuePair queuePair = first.newQueuePair(null);
        rig.join(first, queuePair, far, far.newQueuePair(null));
        queuePair.postSend(first.work.write(1, 0, 0).add(first.region, 0, 100));
        rig.settle();
        assertThat(delivered).singleElement().isSameAs(first.memory);
    }

    @Test
    void spareWorkDoesNotKeepAClosedQueuePair() {
        WeakReference<QueuePair> closed = closeWithAReceivePosted();
        rig.settle();
        assertThat(near.statuses()).containsExactly(Completion.Status.FLUSHED);
        System.gc();
        assertThat(closed.get()).isNull();
    }

    private WeakReference<QueuePair> closeWithAReceivePosted() {
        QueuePair queuePair = near.newQueuePair(null);
        queuePair.postReceive(near.work.receive(1).add(near.region, 0, 1));
        queuePair.close();
        return new WeakReference<>(queuePair);
    }
}
