package io.nvmeof.block;

import static io.nvmeof.block.Driver.pattern;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.api.Geometry;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What every back end does alike. */
@ParameterizedClass(name = "{0}, {1}-byte blocks")
@CsvSource({"FILE, 512", "FILE, 4096", "MAPPED, 512", "MAPPED, 4096", "MEMORY, 512", "MEMORY, 4096"})
final class BehaviourTest {
    /** Odd, so that with small blocks the device ends inside a page. */
    private static final int BLOCKS = 4099;

    private final String backend;
    private final int blockBytes;
    private BlockDevice device;
    private Driver driver;

    BehaviourTest(String backend, int blockBytes) {
        this.backend = backend;
        this.blockBytes = blockBytes;
    }

    @BeforeEach
    void open(@TempDir Path folder) throws IOException {
        long sizeBytes = (long) BLOCKS * blockBytes;
        if (backend.equals("MEMORY")) {
            device = Images.memory(sizeBytes, blockBytes);
        } else {
            ImageOptions options = ImageOptions.defaults()
                    .withBackend(ImageOptions.Backend.valueOf(backend))
                    .withSizeBytes(sizeBytes)
                    .withBlockBytes(blockBytes);
            device = Images.open(folder.resolve("disk.img"), options);
        }
        driver = new Driver(device);
    }

    @AfterEach
    void close() throws IOException {
        device.close();
    }

    @Test
    void startsAsZeros() {
        assertThat(device.geometry()).isEqualTo(new Geometry(blockBytes, BLOCKS, false));
        assertThat(Arrays.mismatch(driver.read(0, BLOCKS), new byte[BLOCKS * blockBytes]))
                .isEqualTo(-1);
    }

    @Test
    void agreesWithAnArrayThroughRandomOperations() {
        SplittableRandom random = new SplittableRandom(1);
        byte[] model = new byte[BLOCKS * blockBytes];
        for (int step = 0; step < 400; step++) {
            int block = random.nextInt(BLOCKS);
            int count = Math.min(BLOCKS - block, 1 + random.nextInt(step % 10 == 0 ? BLOCKS : 40));
            int start = block * blockBytes;
            int end = start + count * blockBytes;
            boolean fua = random.nextInt(40) == 0;
            BlockIo io = new BlockIo();
            switch (random.nextInt(4)) {
                case 0 -> io.writeZeroes(block, count, random.nextBoolean(), fua);
                case 1 -> io.deallocate(block, count);
                default -> io.write(block, count, Driver.memory(pattern(end - start, step)), 0, fua);
            }
            assertThat(driver.run(io)).isEqualTo(BlockStatus.OK);
            byte[] content =
                    io.operation() == BlockOperation.WRITE ? pattern(end - start, step) : new byte[end - start];
            System.arraycopy(content, 0, model, start, content.length);

            int first = Math.max(0, block - 9);
            int last = Math.min(BLOCKS, block + count + 9);
            byte[] expected = Arrays.copyOfRange(model, first * blockBytes, last * blockBytes);
            assertThat(Arrays.mismatch(driver.read(first, last - first), expected))
                    .as("step %s", step)
                    .isEqualTo(-1);
        }
        assertThat(driver.run(new BlockIo().flush())).isEqualTo(BlockStatus.OK);
        assertThat(Arrays.mismatch(driver.read(0, BLOCKS), model)).isEqualTo(-1);
    }

    @Test
    void touchesOnlyItsPartOfTheCallersMemory() {
        byte[] source = pattern(3 * blockBytes, 1);
        driver.run(new BlockIo().write(BLOCKS - 1, 1, Driver.memory(source), 13, false));
        byte[] expected = pattern(3 * blockBytes, 2);
        MemorySegment buffer = Driver.memory(expected);

        driver.run(new BlockIo().read(BLOCKS - 1, 1, buffer, 101));

        System.arraycopy(source, 13, expected, 101, blockBytes);
        assertThat(buffer.toArray(JAVA_BYTE)).isEqualTo(expected);
    }

    @Test
    void refusesRangesOutsideTheDeviceAndChangesNothing() {
        byte[] last = pattern(blockBytes, 1);
        driver.write(BLOCKS - 1, last);
        MemorySegment buffer = Driver.memory(new byte[2 * blockBytes]);
        long[][] ranges = {{BLOCKS - 1, 2}, {BLOCKS, 1}, {-1, 2}, {Long.MAX_VALUE, 2}, {1L << 55, 1}, {1, -1}};
        for (long[] range : ranges) {
            assertThat(List.of(
                            new BlockIo().read(range[0], range[1], buffer, 0),
                            new BlockIo().write(range[0], range[1], buffer, 0, false),
                            new BlockIo().writeZeroes(range[0], range[1], false, false),
                            new BlockIo().deallocate(range[0], range[1])))
                    .extracting(driver::run)
                    .containsOnly(BlockStatus.OUT_OF_RANGE);
        }
        assertThat(driver.run(new BlockIo().deallocate(BLOCKS - 1, 0))).isEqualTo(BlockStatus.OK);
        assertThat(driver.read(BLOCKS - 1, 1)).isEqualTo(last);
    }

    @Test
    void callersMistakesThrow() {
        MemorySegment small = Driver.memory(new byte[blockBytes]);
        assertThatIndexOutOfBoundsException().isThrownBy(() -> driver.run(new BlockIo().read(0, 2, small, 0)));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> driver.run(new BlockIo().write(0, 1, small, 1, false)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new BlockIo().read(0, 1, MemorySegment.ofArray(new byte[blockBytes]), 0));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void overlappingWritesLandInTheOrderSubmitted(boolean fua) {
        byte[] older = pattern(64 * 1024, 1);
        byte[] newer = pattern(blockBytes, 2);
        driver.write(0, older);
        List<BlockIo> writes = List.of(
                new BlockIo().write(0, older.length / blockBytes, Driver.memory(older), 0, false),
                new BlockIo().write(1, 1, Driver.memory(newer), 0, fua));
        int pending = 0;
        for (BlockIo write : writes) {
            pending += driver.channel.submit(write) ? 0 : 1;
        }
        driver.channel.flushSubmissions();
        driver.await(pending);
        assertThat(driver.read(1, 1)).isEqualTo(newer);
    }

    @Test
    void readsCachedBlocksWithoutAWorker() {
        byte[] content = pattern(8 * blockBytes, 1);
        driver.write(16, content);
        BlockIo read = driver.leasable(16, 8);
        assumeFalse(backend.equals("FILE"), "some file systems cannot tell what is cached");

        assertThat(driver.needsWorker(read)).isFalse();
        assertThat(driver.leased(read)).isEqualTo(content);
        assertThat(read.lease().pages().isReadOnly()).isTrue();
        assertThatIllegalStateException().isThrownBy(() -> driver.run(read));
        read.lease().release();
        assertThat(driver.needsWorker(read.allowLease(false))).isFalse();
        assertThat(read.memory().toArray(ValueLayout.JAVA_BYTE)).isEqualTo(content);
    }

    @Test
    void closeRefusesNewWorkButKeepsLeasedPages() throws IOException {
        byte[] content = pattern(blockBytes, 1);
        driver.write(7, content);
        BlockIo read = driver.leasable(7, 1);
        boolean leasing = driver.run(read) == BlockStatus.OK && read.lease() != null;

        device.close();

        assertThat(driver.tryRead(7, 1)).isEqualTo(BlockStatus.IO_ERROR);
        assertThat(driver.tryWrite(7, content)).isEqualTo(BlockStatus.IO_ERROR);
        assertThat(leasing).isEqualTo(!backend.equals("FILE"));
        if (leasing) {
            assertThat(driver.leased(read)).isEqualTo(content);
            read.lease().release();
        }
    }

    @Test
    void servesSeveralThreadsAtDepthUntilItIsClosed() throws Exception {
        int threads = 3;
        CountDownLatch busy = new CountDownLatch(threads);
        List<CompletableFuture<Integer>> rounds = IntStream.range(0, threads)
                .mapToObj(index -> CompletableFuture.supplyAsync(
                        () -> writeAndVerifyUntilClosed(index * 1000L, busy),
                        Thread.ofPlatform().daemon()::start))
                .toList();
        assertThat(busy.await(60, TimeUnit.SECONDS)).isTrue();

        device.close();

        for (CompletableFuture<Integer> completed : rounds) {
            assertThat(completed.get(60, TimeUnit.SECONDS)).isGreaterThanOrEqualTo(20);
        }
    }

    private int writeAndVerifyUntilClosed(long firstBlock, CountDownLatch busy) {
        Driver own = new Driver(device);
        int depth = 200;
        for (int round = 0; ; round++) {
            if (round == 20) {
                busy.countDown();
            }
            MemorySegment content = Driver.memory(pattern(depth * blockBytes, firstBlock + round));
            int deferred = 0;
            for (long index = 0; index < depth; index++) {
                BlockIo write = new BlockIo().write(firstBlock + index, 1, content, index * blockBytes, false);
                deferred += own.channel.submit(write) ? 0 : 1;
            }
            own.channel.flushSubmissions();
            assertThat(own.await(deferred)).hasSize(deferred).doesNotHaveDuplicates();
            MemorySegment found = Arena.ofAuto().allocate(content.byteSize());
            if (own.run(new BlockIo().read(firstBlock, depth, found, 0)) != BlockStatus.OK) {
                return round;
            }
            assertThat(found.mismatch(content)).isEqualTo(-1);
        }
    }
}
