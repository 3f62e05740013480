package io.nvmeof.block.qcow2;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.nvmeof.block.Driver;
import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.Qemu;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The cache of L2 tables. */
final class TablesTest {
    private static final ImageOptions DEFAULTS = ImageOptions.defaults();

    @TempDir
    Path folder;

    @Test
    void cachedReadsThroughAChainNeedNoWorkerAndAllocateNothing() throws IOException {
        Qemu qemu = new Qemu(folder);
        Path base = Files.write(folder.resolve("base.raw"), Driver.pattern(1 << 20, 1));
        try (BlockDevice raw = Images.open(base, DEFAULTS.withBackend(ImageOptions.Backend.FILE))) {
            Assumptions.assumeFalse(
                    new Driver(raw).needsWorker(read(0)), "this file system cannot tell what is cached");
        }
        qemu.img("create -f qcow2 -b base.raw -F raw middle.qcow2");
        qemu.io("middle.qcow2", "write 64k 64k", "write -z 128k 64k");
        qemu.img("create -f qcow2 -b middle.qcow2 -F qcow2 top.qcow2 2M");
        try (BlockDevice device = Images.open(folder.resolve("top.qcow2"), DEFAULTS)) {
            Driver driver = new Driver(device);
            driver.write(512, Driver.pattern(4096, 2));
            driver.read(0, 4096);
            BlockIo io = read(0);
            MemorySegment buffer = io.memory();
            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            long least = Long.MAX_VALUE;
            boolean atOnce = true;
            for (int round = 0; round < 10; round++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int block = 0; block < 4088; block += 3) {
                    atOnce = atOnce && driver.channel.submit(io.read(block, 8, buffer, 0));
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertThat(atOnce).isTrue();
            assertThat(least).isZero();
        }
    }

    /** With clusters of 512 bytes a slice maps 32 KiB, so these tables are twice as many as the cache has slots. */
    @Test
    void anImageTakesOnlyItsSlotsAndGivesThemBack() throws IOException {
        new Qemu(folder).img("create -f qcow2 -o cluster_size=512 disk.qcow2 512M");
        long budget = SliceCache.BUDGET_BYTES.get();
        try (BlockDevice device = Images.open(folder.resolve("disk.qcow2"), DEFAULTS)) {
            Driver driver = new Driver(device);
            int[] slices = IntStream.range(0, 2 * SliceCache.SLOTS)
                    .filter(slice -> slice % 32 == 0)
                    .toArray();
            for (int slice : slices) {
                driver.write(slice * 64L, Driver.pattern(512, slice));
            }
            for (int slice : slices) {
                assertThat(driver.read(slice * 64L, 1)).isEqualTo(Driver.pattern(512, slice));
            }
            assertThat(budget - SliceCache.BUDGET_BYTES.get()).isBetween(256L * 512, 300L * 600);
        }
        assertThat(SliceCache.BUDGET_BYTES).hasValue(budget);
    }

    @Test
    void anImageWorksWhenOthersHaveTakenAllTheMemory() throws IOException {
        long budget = SliceCache.BUDGET_BYTES.getAndSet(0);
        try (BlockDevice device = Images.open(folder.resolve("disk.qcow2"), DEFAULTS.withSizeBytes(1L << 40))) {
            Driver driver = new Driver(device);
            driver.write(1 << 30, Driver.pattern(4096, 1));
            assertThat(driver.read(1 << 30, 8)).isEqualTo(Driver.pattern(4096, 1));
            assertThat(driver.needsWorker(read(1 << 30))).isTrue();
            assertThat(SliceCache.BUDGET_BYTES).hasValue(0);
        } finally {
            SliceCache.BUDGET_BYTES.addAndGet(budget);
        }
    }

    @Test
    void aReadThatIsOvertakenByTheReuseOfItsClusterStartsAgain() throws StoreException {
        RecordingStore file = new RecordingStore(new byte[0]);
        Header.create(file, 4 << 20, null, "");
        Qcow2Store store = new Qcow2Store(file, Header.read(file), Backing.NONE, false);
        BlockIo write = new BlockIo().write(0, 0, Driver.memory(Driver.pattern(2 << 20, 1)), 0, false);
        store.perform(write, 0, 1 << 16);
        BlockIo slow = read(0);
        store.perform(slow, 0, 4096);
        file.beforeRead = () -> {
            store.perform(new BlockIo().deallocate(0, 0), 0, 1 << 16);
            store.perform(write, 1 << 20, 2 << 20);
        };
        store.perform(slow, 0, 4096);
        assertThat(Bytes.isZero(slow.memory())).isTrue();
        store.close();
    }

    private static BlockIo read(long block) {
        return new BlockIo().read(block, 8, Driver.memory(new byte[4096]), 0);
    }
}
