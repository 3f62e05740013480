package io.nvmeof.block;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Plays a reactor. It polls only after a wakeup, so a lost wakeup fails the test. */
public final class Driver {
    /** The mapped back end takes its fast path only for aligned memory. */
    private static final int PAGE_BYTES = 4096;

    public final BlockChannel channel;
    public final AtomicInteger wakeups = new AtomicInteger();

    private final Semaphore woken = new Semaphore(0);
    private final int blockBytes;
    private volatile Thread lastWaker;

    public Driver(BlockDevice device) {
        blockBytes = device.geometry().blockBytes();
        channel = device.openChannel(() -> {
            lastWaker = Thread.currentThread();
            wakeups.incrementAndGet();
            woken.release();
        });
    }

    public static MemorySegment memory(byte[] content) {
        return Arena.ofAuto().allocate(content.length, PAGE_BYTES).copyFrom(MemorySegment.ofArray(content));
    }

    public static byte[] pattern(int length, long seed) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    /** Submits an operation that must need a worker, and hands it over. */
    public BlockIo start(BlockIo io) {
        assertThat(channel.submit(io)).as("completed at once").isFalse();
        channel.flushSubmissions();
        return io;
    }

    public List<BlockIo> await(int count) {
        List<BlockIo> completed = new ArrayList<>();
        while (completed.size() < count) {
            try {
                assertThat(woken.tryAcquire(60, TimeUnit.SECONDS)).as("woken").isTrue();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            channel.poll(completed::add, Integer.MAX_VALUE);
        }
        return completed;
    }

    public BlockStatus run(BlockIo io) {
        if (!channel.submit(io)) {
            channel.flushSubmissions();
            assertThat(await(1)).containsExactly(io);
        }
        return io.status();
    }

    /** Runs an operation that must succeed, and tells whether a worker had to do it. */
    public boolean needsWorker(BlockIo io) {
        lastWaker = Thread.currentThread();
        assertThat(run(io)).isEqualTo(BlockStatus.OK);
        return !lastWaker.equals(Thread.currentThread());
    }

    public BlockStatus tryWrite(long block, byte[] content) {
        return run(new BlockIo().write(block, content.length / blockBytes, memory(content), 0, false));
    }

    public void write(long block, byte[] content) {
        assertThat(tryWrite(block, content)).isEqualTo(BlockStatus.OK);
    }

    public BlockStatus tryRead(long block, int count) {
        return run(new BlockIo().read(block, count, memory(new byte[count * blockBytes]), 0));
    }

    public byte[] read(long block, int count) {
        MemorySegment buffer =
                Arena.ofAuto().allocate((long) count * blockBytes).fill((byte) '?');
        assertThat(run(new BlockIo().read(block, count, buffer, 0))).isEqualTo(BlockStatus.OK);
        return buffer.toArray(JAVA_BYTE);
    }

    /** A read that may be answered with a lease. */
    public BlockIo leasable(long block, int count) {
        return new BlockIo()
                .read(block, count, memory(new byte[count * blockBytes]), 0)
                .allowLease(true);
    }

    public byte[] leased(BlockIo read) {
        return read.lease()
                .pages()
                .asSlice(read.lease().position(), read.count() * blockBytes)
                .toArray(JAVA_BYTE);
    }
}
