package io.nvmeof.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Identify promises that a block is written atomically, so a read that races a change sees it whole. */
@ParameterizedClass
@ValueSource(strings = {"FILE", "MAPPED", "MEMORY"})
final class WholeBlocksTest {
    private static final int BLOCK = 4096;
    private static final int BLOCKS = 4;
    private static final int CHANGES = 5000;

    private final String backend;

    @TempDir
    Path folder;

    WholeBlocksTest(String backend) {
        this.backend = backend;
    }

    @Test
    void aReadThatRacesChangesSeesEachBlockOldOrNew() throws Exception {
        try (BlockDevice device = open();
                ExecutorService writers = Executors.newFixedThreadPool(2)) {
            Future<?> first = writers.submit(() -> keepChanging(device, 1));
            Future<?> second = writers.submit(() -> keepChanging(device, 2));
            Driver reader = new Driver(device);
            MemorySegment seen = Driver.memory(new byte[BLOCKS * BLOCK]);
            BlockIo io = new BlockIo();
            int torn = 0;
            while (!first.isDone() || !second.isDone()) {
                assertThat(reader.run(io.read(0, BLOCKS, seen, 0))).isEqualTo(BlockStatus.OK);
                for (long start = 0; start < seen.byteSize(); start += BLOCK) {
                    boolean uniform =
                            MemorySegment.mismatch(seen, start, start + BLOCK - 1, seen, start + 1, start + BLOCK) < 0;
                    torn += uniform ? 0 : 1;
                }
            }
            first.get();
            second.get();
            assertThat(torn).isZero();
        }
    }

    @Test
    void leasedBlocksStandStillUnderRacingChanges() throws Exception {
        assumeFalse(backend.equals("FILE"));
        try (BlockDevice device = open();
                ExecutorService writers = Executors.newFixedThreadPool(2)) {
            Driver reader = new Driver(device);
            reader.write(0, new byte[BLOCKS * BLOCK]);
            Future<?> first = writers.submit(() -> keepChanging(device, 1));
            Future<?> second = writers.submit(() -> keepChanging(device, 2));
            int leases = 0;
            while (!first.isDone() || !second.isDone() || leases == 0) {
                BlockIo read = reader.leasable(0, BLOCKS);
                assertThat(reader.run(read)).isEqualTo(BlockStatus.OK);
                if (read.lease() != null) {
                    byte[] seen = reader.leased(read);
                    LockSupport.parkNanos(1);
                    assertThat(Arrays.mismatch(reader.leased(read), seen)).isNegative();
                    read.lease().release();
                    leases++;
                }
            }
            first.get();
            second.get();
        }
    }

    private static void keepChanging(BlockDevice device, int value) {
        Driver driver = new Driver(device);
        MemorySegment content = Driver.memory(new byte[BLOCKS * BLOCK]);
        BlockIo io = new BlockIo();
        for (int i = 0; i < CHANGES; i++) {
            content.fill((byte) (2 * i + value));
            BlockIo change = i % 64 == 0 ? io.deallocate(0, BLOCKS) : io.write(0, BLOCKS, content, 0, false);
            assertThat(driver.run(change)).isEqualTo(BlockStatus.OK);
        }
    }

    private BlockDevice open() throws IOException {
        if (backend.equals("MEMORY")) {
            return Images.memory(BLOCKS * BLOCK, BLOCK);
        }
        ImageOptions options =
                ImageOptions.defaults().withSizeBytes(BLOCKS * BLOCK).withBlockBytes(BLOCK);
        return Images.open(folder.resolve("disk.img"), options.withBackend(ImageOptions.Backend.valueOf(backend)));
    }
}
