package io.nvmeof.rdma.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.wire.Aeth;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.rdma.wire.Psn;
import io.nvmeof.rdma.wire.Reth;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Whatever a connected peer sends, the engine neither throws nor writes where it may not, and all work completes. */
class BadPacketTest {
    private static final int OPEN_BYTES = 8192;
    private static final List<Opcode> OPCODES = List.of(Opcode.values());
    private static final int[] LENGTHS = {0, 1, 16, 256, 1023, 1024, 1025, 4096};

    @Test
    void randomPacketsAreDroppedRefusedOrKeptWithinTheirRegion() {
        Rig rig = new Rig();
        End victim = rig.far;
        victim.region.close();
        MemoryRegion open = victim.domain.register(victim.memory.asSlice(0, OPEN_BYTES), Access.REMOTE_READ_WRITE);
        byte[] outside = victim.bytes(OPEN_BYTES, OPEN_BYTES);
        Link forger = rig.network.attach(rig.time.newLoop(), Gid.parse("192.0.2.9"));
        SplittableRandom random = new SplittableRandom(1);
        int posted = 0;
        for (int connection = 0; connection < 3000; connection++) {
            QueuePair queuePair = victim.newQueuePair(null);
            QueuePair unused = rig.near.newQueuePair(null);
            rig.join(victim, queuePair, rig.near, unused);
            queuePair.postReceive(victim.work.receive(posted++).add(open, 0, 2000));
            queuePair.postSend(victim.work.read(posted++, 0, 1).add(open, OPEN_BYTES - 1500, 1500));
            queuePair.postSend(victim.work.write(posted++, 0, 1).add(open, 0, 1500));
            for (int packet = 0; packet < 20; packet++) {
                Frame frame = forger.claim(0);
                fillRandomly(frame, random, queuePair.number(), open.remoteKey(), rig.near.memory);
                frame.setAddresses(rig.near.address, victim.address);
                forger.send(frame, 0);
                rig.run(Duration.ofNanos(20_000));
            }
            queuePair.close();
            unused.close();
        }
        rig.settle();
        assertThat(victim.done).extracting(End.Done::id).hasSize(posted).doesNotHaveDuplicates();
        assertThat(victim.statuses()).contains(Completion.Status.SUCCESS, Completion.Status.BAD_RESPONSE);
        assertThat(victim.bytes(OPEN_BYTES, OPEN_BYTES)).isEqualTo(outside);
    }

    /** Mostly plausible values, since wholly random ones would all be dropped at the first check. */
    private static void fillRandomly(
            Frame frame, SplittableRandom random, int destination, int key, MemorySegment data) {
        Opcode opcode = OPCODES.get(random.nextInt(OPCODES.size()));
        int length = LENGTHS[random.nextInt(LENGTHS.length)];
        Bth.put(frame.header(), opcode, length, destination, Psn.of(Rig.FIRST_PSN + random.nextLong(-2, 5)), true);
        long address = random.nextBoolean() ? random.nextLong(OPEN_BYTES - 2048, OPEN_BYTES + 1) : random.nextLong();
        Reth.put(frame.header(), address, key, random.nextBoolean() ? length : random.nextInt() >> random.nextInt(32));
        if (opcode == Opcode.ACKNOWLEDGE) {
            Aeth.put(frame.header(), random.nextInt(128), 0);
        }
        frame.setHeaderLength(opcode.headerLength());
        frame.setPayload(data, 0, length);
    }
}
