package io.nvmeof.block.store;

import static io.nvmeof.block.Driver.pattern;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.block.Driver;
import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.api.Deallocation;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.block.api.Lease;
import io.nvmeof.block.system.OpenFile;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults and residency under a mapping. */
final class MappingTest {
    private static final int SIZE = 64 * Pages.PAGE_BYTES;
    private static final ImageOptions MAPPED = ImageOptions.defaults().withBackend(ImageOptions.Backend.MAPPED);

    private Path image;

    @BeforeEach
    void writeImage(@TempDir Path folder) throws IOException {
        image = Files.write(folder.resolve("disk.img"), pattern(SIZE, 1));
    }

    private void resize(long sizeBytes) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
            file.setLength(sizeBytes);
        }
    }

    @Test
    void noFaultEscapesACopyBeforeOrAfterItIsCompiled() throws Exception {
        try (OpenFile file = OpenFile.open(image, OpenFile.O_RDONLY);
                Arena arena = Arena.ofConfined()) {
            Pages pages = Pages.map(file, SIZE, false);
            long start = pages.memory().address();
            long end = start + SIZE / 2;
            long buffer = arena.allocate(SIZE).address();
            resize(SIZE / 2);
            for (int round = 0; round < 300; round++) {
                assertThat(copies(start, buffer, 512, 10_000)).isEqualTo(10_000);
                assertThat(copies(end, buffer, 8, 1)).isZero();
                assertThat(copies(end, buffer, 512, 1)).isZero();
                assertThat(copies(end - 512, buffer, 4096, 1)).isZero();
                assertThat(copies(start, buffer, SIZE, 1)).isZero();
            }
            pages.release();
        }
    }

    @Test
    void noFaultEscapesATouchBeforeOrAfterItIsCompiled() throws Exception {
        try (OpenFile file = OpenFile.open(image, OpenFile.O_RDONLY)) {
            Pages pages = Pages.map(file, SIZE, false);
            long start = pages.memory().address();
            Burst present = markedPages(0, 31, 7);
            Burst twoGone = markedPages(0, 32, 63, 7);
            Burst goneButUnmarked = markedPages(0, 32);
            goneButUnmarked.setDone(1, false);
            resize(32L * Pages.PAGE_BYTES);

            for (int round = 0; round < 300; round++) {
                assertThat(touches(present, start, 10_000)).isEqualTo(10_000);
                assertThat(touches(twoGone, start, 1)).isZero();
                assertThat(touches(goneButUnmarked, start, 1)).isOne();
            }
            pages.release();
        }
    }

    private static Burst markedPages(int... pageNumbers) {
        Burst burst = new Burst();
        for (int page : pageNumbers) {
            burst.add(new BlockIo().read(page, 1, MemorySegment.NULL, 0), Pages.PAGE_BYTES);
            burst.setDone(burst.size() - 1, true);
        }
        return burst;
    }

    private static int touches(Burst burst, long mappingAddress, int times) {
        int complete = 0;
        for (int i = 0; i < times; i++) {
            complete += GuardedCopy.tryTouchMarked(burst, mappingAddress) ? 1 : 0;
        }
        return complete;
    }

    private static int copies(long source, long destination, int length, int times) {
        int complete = 0;
        for (int i = 0; i < times; i++) {
            complete += GuardedCopy.tryCopy(source, destination, length) ? 1 : 0;
        }
        return complete;
    }

    @Test
    void residencyIsRememberedForAboutASecond() throws Exception {
        try (OpenFile file = OpenFile.open(image, OpenFile.O_RDONLY)) {
            Pages pages = Pages.map(file, SIZE, false);
            Residency residency = new Residency(pages.memory());
            assertThat(residency.covers(0, SIZE, 0)).isTrue();
            long kept = 40L * Pages.PAGE_BYTES;
            resize(kept);

            assertThat(residency.covers(0, SIZE, 1000)).isTrue();
            long laterNs = TimeUnit.SECONDS.toNanos(2);
            assertThat(residency.covers(0, kept + 1, laterNs)).isFalse();
            assertThat(residency.covers(0, kept, laterNs)).isTrue();

            resize(0);
            residency.forget(0, 1);
            assertThat(residency.covers(0, 1, laterNs)).isFalse();
            pages.release();
        }
    }

    @ParameterizedTest
    @CsvSource({"512, 0, true", "512, 3584, true", "512, 3600, false", "4096, 0, true", "4096, 1024, false"})
    void aBlockAcrossTwoSourcePagesIsLeftToPwrite(int blockBytes, long offset, boolean copied) throws Exception {
        OpenFile file = OpenFile.open(image, OpenFile.O_RDWR);
        MappedStore store =
                new MappedStore(new FileStore(file, new Geometry(512, SIZE / 512, false), true, Deallocation.ZEROES));
        try (Arena arena = Arena.ofConfined()) {
            Burst burst = new Burst();
            burst.add(new BlockIo().write(0, 2, arena.allocate(SIZE, Pages.PAGE_BYTES), offset, false), blockBytes);
            store.tryWrites(burst);
            assertThat(burst.isDone(0)).isEqualTo(copied);
        } finally {
            store.close();
        }
    }

    @Test
    void aColdReadGoesToAWorkerAndAWarmOneIsLeased() throws IOException {
        resize(1 << 30);
        try (BlockDevice device = Images.open(image, MAPPED)) {
            Driver driver = new Driver(device);
            BlockIo cold = driver.leasable(1 << 20, 8);
            assertThat(driver.run(cold)).isEqualTo(BlockStatus.OK);
            assertThat(cold.lease()).isNull();

            driver.write(1 << 20, pattern(4096, 1));
            BlockIo warm = driver.leasable(1 << 20, 8);
            assertThat(driver.needsWorker(warm)).isFalse();
            warm.lease().release();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1024})
    void aLeasePastATruncatedEndFails(int newSize) throws IOException {
        try (BlockDevice device = Images.open(image, MAPPED.withReadOnly(true))) {
            Driver driver = new Driver(device);
            driver.read(0, 64);
            resize(newSize);
            assertThat(driver.run(driver.leasable(2, 1))).isEqualTo(BlockStatus.IO_ERROR);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1024})
    void aLeaseThatIsTruncatedAwayGivesNoCopy(int newSize) throws IOException {
        try (BlockDevice device = Images.open(image, MAPPED.withReadOnly(true))) {
            Driver driver = new Driver(device);
            BlockIo read = driver.leasable(2, 1);
            driver.run(read);
            Lease lease = read.lease();
            assertThat(lease.isIntact()).isTrue();
            assertThat(lease.tryCopy(lease.position(), read.memory().address(), 512))
                    .isTrue();

            resize(newSize);

            assertThat(lease.isIntact()).isFalse();
            assertThat(lease.tryCopy(lease.position(), read.memory().address(), 512))
                    .isFalse();
            lease.release();
        }
    }

    @Test
    void aRamDiskCommitsOnlyWhatIsWritten() throws IOException {
        Images.memory(4096, 512).close();
        long before = residentBytes();
        try (BlockDevice device = Images.memory(1L << 30, 4096)) {
            Driver driver = new Driver(device);
            driver.write(200_000, pattern(4096, 1));
            assertThat(driver.read(200_000, 1)).isEqualTo(pattern(4096, 1));
            assertThat(residentBytes() - before).isLessThan(1L << 28);
        }
    }

    private static long residentBytes() throws IOException {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ", -1)[1]) * Pages.PAGE_BYTES;
    }
}
