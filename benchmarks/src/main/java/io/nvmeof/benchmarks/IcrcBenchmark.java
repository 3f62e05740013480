package io.nvmeof.benchmarks;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Icrc;
import io.nvmeof.rdma.wire.Opcode;
import java.lang.foreign.MemorySegment;
import org.agrona.concurrent.UnsafeBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** Making an ICRC, and checking one whose IPv4 ID has to be solved for, as with every packet from Soft-RoCE. */
public class IcrcBenchmark extends Defaults {
    private static final int HIDDEN_ID = 12_345;

    @Param({"16", "1024", "4096"})
    public int payloadBytes;

    private final MemorySegment payload = offHeap(PAGE_BYTES);
    private final UnsafeBuffer headers = new UnsafeBuffer(new byte[Bth.LENGTH]);
    private final Icrc icrc = new Icrc();
    private int received;

    @Setup
    public void preparePacket() {
        icrc.setPath(0, Gid.parse("192.0.2.1").low(), 0, Gid.parse("192.0.2.2").low(), Icrc.UDP_PORT);
        Bth.put(headers, Opcode.SEND_ONLY, payloadBytes, 17, 0, true);
        received = make();
    }

    @Benchmark
    public int make() {
        return icrc.compute(HIDDEN_ID, headers, Bth.LENGTH, payload.address(), payloadBytes);
    }

    @Benchmark
    public int checkWithHiddenId() {
        return icrc.solveId(received, 0, headers, Bth.LENGTH, payload.address(), payloadBytes);
    }
}
