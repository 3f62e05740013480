package io.nvmeof.target.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.cm.ConnectOptions;
import io.nvmeof.rdma.cm.Connection;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.FastRegion;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.verbs.WorkRequest;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.rdma.wire.Reth;
import io.nvmeof.target.spec.Cqe;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.RdmaPrivateData;
import io.nvmeof.target.spec.SglType;
import io.nvmeof.target.spec.Sqe;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A {@link HostQueue} on a queue pair. */
final class VerbsQueue extends HostQueue {
    private static final int CAPACITY = 64;
    /** Reused in a ring, so old contents may be overwritten, but are never secret. */
    private static final MemorySegment MEMORY = Arena.ofAuto().allocate(8 << 20);

    private static long nextOffset;

    private final Rig rig;
    private final ProtectionDomain domain;
    private final CompletionQueue completions;
    private final QueuePair queuePair;
    private final MemoryRegion local;
    private final MemorySegment responses = Arena.ofAuto().allocate(CAPACITY * Cqe.BYTES);
    private final MemoryRegion responseRegion;
    private final List<MemoryRegion> offered = new ArrayList<>();
    private final WorkRequest work = new WorkRequest();
    private final Connection connection;

    VerbsQueue(Rig rig, int id, int entries, PathMtu mtu) {
        super(id, entries);
        this.rig = rig;
        RdmaDevice device = rig.host.device();
        domain = device.allocateProtectionDomain();
        completions = device.createCompletionQueue(() -> device.loop().execute(this::poll));
        queuePair = domain.createQueuePair(QueuePairOptions.of(completions, Short.MAX_VALUE, CAPACITY));
        local = domain.register(MEMORY, Access.LOCAL);
        responseRegion = domain.register(responses, Access.LOCAL);
        for (int slot = 0; slot < CAPACITY; slot++) {
            receiveInto(slot);
        }
        ConnectOptions options = ConnectOptions.DEFAULT
                .withMaxMtu(mtu)
                .withPrivateData(RdmaPrivateData.request(id, entries, entries - 1, 0));
        connection = rig.host.connect(Rig.TARGET, Endpoint.DEFAULT_PORT, queuePair, options, (_, _) -> {});
    }

    /** If the frame is an RDMA request for this queue, checks that a command has named that range and direction. */
    void checkAccess(Frame frame) {
        DirectBuffer header = frame.header();
        Opcode opcode = Bth.opcode(header);
        boolean writes = opcode.family() == Opcode.Family.WRITE && opcode.isFirst();
        if (Bth.destination(header) != queuePair.number()
                || !(writes || opcode == Opcode.READ_REQUEST)
                || Reth.messageLength(header) == 0
                || !isInStep) {
            return;
        }
        assertThat(sent).as("commands that name what the target touches").anyMatch(command -> {
            Sqe sqe = command.sqe;
            long start = Reth.address(header) - sqe.sglAddress();
            return (writes ? sqe.returnsData() : sqe.sendsData())
                    && sqe.sglKey() == Reth.key(header)
                    && start >= 0
                    && start <= sqe.sglKeyedLength() - Reth.messageLength(header);
        });
    }

    @Override
    MemorySegment offer(Capsule capsule, Input input) {
        MemorySegment data = MEMORY.asSlice(take(capsule.dataBytes()), capsule.dataBytes());
        FastRegion region = domain.allocateFastRegion();
        region.bind(data.copyFrom(capsule.data()), 0, data.byteSize(), Access.REMOTE_READ_WRITE);
        offered.add(region);
        int type = input.oneOf(SglType.KEYED, SglType.KEYED_INVALIDATE);
        capsule.sqe().keyedSgl(type, 0, capsule.dataBytes(), region.remoteKey());
        return data;
    }

    @Override
    void transmit(Sent command, Input input) {
        int length = Sqe.BYTES + command.capsuleDataBytes;
        // Not from the ring, where long commands' data could overwrite it before it has left.
        MemorySegment capsule = Arena.ofAuto().allocate(length);
        command.sqe.copyTo(new UnsafeBuffer(capsule.asByteBuffer()), 0);
        MemorySegment.copy(command.data, 0, capsule, Sqe.BYTES, command.capsuleDataBytes);
        queuePair.postSend(work.send(0).add(domain.register(capsule, Access.LOCAL), 0, length));
    }

    @Override
    void misbehave(Input input) {
        int length = input.oneOf(0, 1, 63, 64, 4160, 4161);
        long offset = take(length);
        MEMORY.asSlice(offset, length).fill((byte) input.nextByte());
        int key = (int) input.number();
        switch (input.below(5)) {
            case 0 -> work.send(0);
            case 1 -> work.sendAndInvalidate(0, key);
            case 2 -> work.read(0, input.number(), key);
            case 3 -> work.write(0, input.number(), key);
            default -> work.write(0, input.number(), key).withImmediate(0);
        }
        isInStep &= work.operation() != Operation.SEND;
        queuePair.postSend(work.add(local, offset, length));
    }

    @Override
    void catchUp() {
        rig.settle();
    }

    @Override
    boolean isOpen() {
        return queuePair.state() != QueuePair.State.ERROR;
    }

    @Override
    void close() {
        connection.disconnect();
        queuePair.close();
        offered.forEach(MemoryRegion::close);
    }

    private static long take(int bytes) {
        long offset = nextOffset + bytes > MEMORY.byteSize() ? 0 : nextOffset;
        nextOffset = offset + bytes;
        return offset;
    }

    private void poll() {
        completions.poll(this::onWorkDone, Integer.MAX_VALUE);
    }

    private void onWorkDone(Completion done) {
        if (done.operation() == Operation.RECEIVE && done.status() == Completion.Status.SUCCESS) {
            assertThat(done.length()).isEqualTo(Cqe.BYTES);
            onCompletion(new Cqe().wrap(new UnsafeBuffer(responses.asByteBuffer()), (int) done.id() * Cqe.BYTES));
            receiveInto((int) done.id());
        }
    }

    private void receiveInto(int slot) {
        queuePair.postReceive(work.receive(slot).add(responseRegion, (long) slot * Cqe.BYTES, Cqe.BYTES));
    }
}
