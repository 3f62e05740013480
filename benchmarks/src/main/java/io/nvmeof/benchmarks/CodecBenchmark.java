package io.nvmeof.benchmarks;

import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.base.PacketCodec;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Icrc;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.rdma.wire.Psn;
import io.nvmeof.rdma.wire.Reth;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.SglType;
import io.nvmeof.target.spec.Sqe;
import java.lang.foreign.MemorySegment;
import org.agrona.concurrent.UnsafeBuffer;
import org.openjdk.jmh.annotations.Benchmark;

/** Writing and reading the headers of a packet, and a command's entry. */
public class CodecBenchmark extends Defaults {
    private final MemorySegment packet = offHeap(2L * PAGE_BYTES);
    private final UnsafeBuffer headers = new UnsafeBuffer(packet.asByteBuffer());
    private final Frame frame = new Frame();
    private final Sqe sqe = Sqe.allocate();
    private int sequence;

    @Benchmark
    public long writePacket() {
        sequence++;
        Bth.put(headers, Opcode.WRITE_ONLY, PAGE_BYTES, 17, Psn.of(sequence), true);
        Reth.put(headers, sequence, sequence, PAGE_BYTES);
        int length = Opcode.WRITE_ONLY.headerLength() + PAGE_BYTES + Icrc.LENGTH;
        if (PacketCodec.parse(frame, packet, 0, length) != null) {
            throw new IllegalStateException("the packet is malformed");
        }
        return Bth.psn(frame.header()) + Reth.address(frame.header()) + frame.payloadLength();
    }

    @Benchmark
    public long readCommand() {
        sequence++;
        Commands.ReadWrite.encode(sqe, IoOpcode.READ, 1, sequence, 1, 0);
        sqe.keyedSgl(SglType.KEYED_INVALIDATE, 0, PAGE_BYTES, sequence);
        return Commands.ReadWrite.startLba(sqe) + sqe.sglKey() + sqe.sglKeyedLength();
    }
}
