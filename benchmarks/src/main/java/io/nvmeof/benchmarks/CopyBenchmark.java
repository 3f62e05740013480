package io.nvmeof.benchmarks;

import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** A plain copy of a random 4 KiB from a working set: what an in-process read would cost with no protocol at all. */
public class CopyBenchmark extends Defaults {
    @Param({"4", "256"})
    public int mebibytes;

    private final SplittableRandom random = new SplittableRandom(1);
    private final MemorySegment destination = offHeap((long) CommandBenchmark.DEPTH * PAGE_BYTES);
    private MemorySegment source = MemorySegment.NULL;
    private int slot;

    @Setup
    public void allocate() {
        source = offHeap((long) mebibytes << 20).fill((byte) 1);
    }

    @Benchmark
    public void copy() {
        long page = random.nextLong(source.byteSize() / PAGE_BYTES);
        slot = (slot + 1) % CommandBenchmark.DEPTH;
        MemorySegment.copy(source, page * PAGE_BYTES, destination, (long) slot * PAGE_BYTES, PAGE_BYTES);
    }
}
