package io.nvmeof.target.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.target.protocol.tcp.PduBytes;
import io.nvmeof.target.protocol.tcp.PduWriter;
import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.server.VirtualDisk;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.SglType;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import io.nvmeof.target.spec.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The buffers are full of another host's bytes, and the {@link Rig} fails if any reach this host or its disk. */
final class OldBytesTest {
    private static final Rig RIG = new Rig(_ -> false);
    private static final int BLOCK = VirtualDisk.BLOCK;

    private final List<HostQueue> queues = new ArrayList<>();

    @ParameterizedTest
    @EnumSource
    void everyReplyIsFilledToItsEnd(Transport transport) {
        run(transport, () -> {
            int replies = 0;
            for (int id = 0; id < 256; id++) {
                replies += succeeded(admin(), Commands.Identify.encode(Sqe.allocate(), id, 1), 4096);
                replies += succeeded(admin(), Commands.Identify.encode(Sqe.allocate(), id, 2), 4096);
                replies += succeeded(admin(), Commands.GetLog.encode(Sqe.allocate(), id, 1, 0, 8192), 8192);
                replies += succeeded(admin(), Commands.GetLog.encode(Sqe.allocate(), id, 1, 64, 512), 512);
                replies += succeeded(
                        admin(), Commands.Features.encodeGet(Sqe.allocate(), id).dword(11, 1), 16);
            }
            Sqe report = Sqe.allocate().start(IoOpcode.RESERVATION_REPORT, 1);
            assertThat(succeeded(io(), report.dword(10, 1023).dword(11, 1), 4096))
                    .isOne();
            assertThat(replies).isGreaterThan(30);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aReadThatFailsSendsNothing(Transport transport) {
        run(transport, () -> {
            RIG.disk.badBlock = 1;
            HostQueue.Sent read = execute(io(), blocks(IoOpcode.READ, 2));
            assertThat(Status.code(read.status)).isEqualTo(Status.UNRECOVERED_READ_ERROR);
        });
    }

    /** The rest of the buffer would be written to the disk, or compared with it, which tells its contents too. */
    @ParameterizedTest
    @CsvSource({"RDMA, 1", "RDMA, 5", "TCP, 1", "TCP, 5"})
    void aCommandWithTooLittleDataIsRefused(Transport transport, int opcode) {
        run(transport, () -> {
            Capsule remote = Capsule.of(blocks(opcode, 2).sqe(), BLOCK);
            assertThat(Status.code(execute(io(), remote).status)).isEqualTo(Status.INVALID_SGL_LENGTH);

            Capsule inline = blocks(opcode, 2);
            Sqe sqe = inline.sqe().sgl(SglType.IN_CAPSULE, 0, 2 * BLOCK);
            HostQueue.Sent halved = io().sendAsItIs(sqe, inline.data(), BLOCK, Input.WELL_BEHAVED);
            RIG.settle();
            assertThat(Status.code(halved.status)).isEqualTo(Status.INVALID_SGL_LENGTH);
            assertThat(RIG.disk.writtenBlocks()).isEmpty();
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {IoOpcode.WRITE, IoOpcode.COMPARE})
    void aTransferThatBreaksOffIsNotExecuted(int opcode) {
        run(Transport.RDMA, () -> {
            Set<Opcode> lastResponses = Set.of(Opcode.READ_RESPONSE_LAST, Opcode.READ_RESPONSE_ONLY);
            RIG.tap = frame -> lastResponses.contains(Bth.opcode(frame.header()));
            HostQueue.Sent command = execute(io(), blocks(opcode, 16));
            RIG.pass(Duration.ofSeconds(10));
            RIG.tap = _ -> false;

            assertThat(command.answered).isFalse();
            assertThat(io().isOpen()).isFalse();
            assertThat(RIG.disk.writtenBlocks()).isEmpty();
        });
    }

    @Test
    void thePaddingOfAPduIsZeros() {
        MemorySegment memory = Arena.ofAuto().allocate(PduWriter.bytesFor(1), Long.BYTES);
        PduWriter writer = new PduWriter(memory.fill(Secret.BYTE));
        writer.configure(0, TcpPdu.MAX_DATA_ALIGNMENT);

        writer.begin(TcpPdu.TYPE_C2H_DATA, 0);
        byte[] output = PduBytes.finish(writer, new byte[BLOCK]);

        assertThat(Arrays.copyOfRange(output, TcpPdu.COMMON_HEADER_BYTES, output.length - BLOCK))
                .hasSize(120)
                .containsOnly(0);
    }

    private void run(Transport transport, Runnable test) {
        RIG.run(() -> {
            HostScript script = new HostScript(RIG, (id, entries, input) -> {
                queues.add(
                        transport == Transport.TCP
                                ? new StreamQueue(RIG, id, entries, input)
                                : new VerbsQueue(RIG, id, entries, PathMtu.MTU_4096));
                return queues.getLast();
            });
            script.start();
            // The bystander has its buffer back by then.
            RIG.pass(Duration.ofSeconds(1));
            test.run();
            script.close();
        });
    }

    private HostQueue admin() {
        return queues.getFirst();
    }

    private HostQueue io() {
        return queues.getLast();
    }

    private static Capsule blocks(int opcode, int count) {
        return Capsule.of(Commands.ReadWrite.encode(Sqe.allocate(), opcode, 1, 0, count, 0), count * BLOCK);
    }

    private static int succeeded(HostQueue queue, Sqe sqe, int dataBytes) {
        return execute(queue, Capsule.of(sqe, dataBytes)).succeeded() ? 1 : 0;
    }

    private static HostQueue.Sent execute(HostQueue queue, Capsule capsule) {
        RIG.dirtyBuffers();
        HostQueue.Sent command = queue.send(capsule, Input.WELL_BEHAVED);
        RIG.settle();
        return command;
    }
}
