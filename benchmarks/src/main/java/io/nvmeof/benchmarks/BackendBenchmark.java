package io.nvmeof.benchmarks;

import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** Random 4 KiB operations on a cached disk of 256 MiB, in bursts of 64. */
@OperationsPerInvocation(BackendBenchmark.BURST)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class BackendBenchmark extends Defaults {
    static final int BURST = 64;

    @Param({"file", "mapped", "memory", "qcow2", "qcow2-chain"})
    public String backend;

    private final SplittableRandom random = new SplittableRandom(1);
    private final MemorySegment buffers = offHeap((long) BURST * PAGE_BYTES);
    private final List<BlockIo> ios = Stream.generate(BlockIo::new).limit(BURST).toList();
    private BlockDevice device;
    private BlockChannel channel;

    @Setup
    public void open() throws IOException {
        device = Disk.open(backend, 256);
        channel = device.openChannel(() -> {});
    }

    @TearDown
    public void close() throws IOException {
        device.close();
    }

    @Benchmark
    public void read() {
        burst(false);
    }

    @Benchmark
    public void write() {
        burst(true);
    }

    private void burst(boolean writing) {
        int pending = 0;
        for (int i = 0; i < BURST; i++) {
            long block = random.nextLong(device.geometry().blockCount());
            long offset = (long) i * PAGE_BYTES;
            BlockIo io = ios.get(i);
            if (channel.submit(
                    writing ? io.write(block, 1, buffers, offset, false) : io.read(block, 1, buffers, offset))) {
                Disk.check(io);
            } else {
                pending++;
            }
        }
        channel.flushSubmissions();
        while (pending > 0) {
            Thread.onSpinWait();
            pending -= channel.poll(Disk::check, BURST);
        }
    }
}
