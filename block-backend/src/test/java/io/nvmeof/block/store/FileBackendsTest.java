package io.nvmeof.block.store;

import static io.nvmeof.block.Driver.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.CapturedLog;
import io.nvmeof.block.Driver;
import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.ImageOptions.Backend;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.api.Deallocation;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.block.system.OpenFile;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What the two back ends with a file do to that file, and what they do when somebody else does. */
@ParameterizedClass
@EnumSource(names = "MEMORY", mode = EnumSource.Mode.EXCLUDE)
final class FileBackendsTest {
    private static final int MIB = 1 << 20;

    private final ImageOptions options;
    private Path image;

    FileBackendsTest(Backend backend) {
        options = ImageOptions.defaults().withBackend(backend);
    }

    @BeforeEach
    void nameImage(@TempDir Path folder) {
        image = folder.resolve("disk.img");
    }

    private long allocatedBytes() throws IOException {
        Process stat = new ProcessBuilder("stat", "-c", "%b", image.toString()).start();
        return 512 * Long.parseLong(stat.inputReader().readLine());
    }

    private void truncate(long sizeBytes) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
            file.setLength(sizeBytes);
        }
    }

    @Test
    void theImageStaysRawAndKeepsItsSize() throws IOException {
        byte[] expected = pattern(3 * 512, 1);
        Files.write(image, expected);
        try (BlockDevice device = Images.open(image, options)) {
            Driver driver = new Driver(device);
            assertThat(driver.read(0, 3)).isEqualTo(expected);
            driver.write(2, pattern(512, 2));
        }
        System.arraycopy(pattern(512, 2), 0, expected, 1024, 512);
        assertThat(image).hasBinaryContent(expected);
    }

    @Test
    void twoTebibytesStaySparse() throws IOException {
        try (BlockDevice device = Images.open(image, options.withSizeBytes(2L << 40))) {
            Driver driver = new Driver(device);
            long blocks = device.geometry().blockCount();
            driver.write(blocks - 8192, pattern(4 * MIB, 1));
            assertThat(driver.read(blocks - 8192, 8192)).isEqualTo(pattern(4 * MIB, 1));
            assertThat(driver.read(blocks / 2, 8)).containsOnly(0);
            assertThat(allocatedBytes()).isBetween(4L * MIB, 8L * MIB);

            assertThat(driver.run(new BlockIo().deallocate(0, blocks))).isEqualTo(BlockStatus.OK);

            assertThat(allocatedBytes()).isLessThan(MIB);
            assertThat(driver.read(blocks - 8, 8)).containsOnly(0);
        }
        assertThat(image).hasSize(2L << 40);
    }

    @Test
    void zeroingWithoutFallocateKeepsHoles() throws Exception {
        Files.write(image, pattern(MIB / 2, 1));
        truncate(16 * MIB);
        try (OpenFile file = OpenFile.open(image, OpenFile.O_RDWR)) {
            new FileStore(file, new Geometry(512, 16 * MIB / 512, false), true, Deallocation.NONE)
                    .overwriteWithZeros(512, 16 * MIB - 512);
        }
        byte[] expected = Arrays.copyOf(pattern(512, 1), 16 * MIB);
        assertThat(Arrays.mismatch(Files.readAllBytes(image), expected)).isEqualTo(-1);
        assertThat(allocatedBytes()).isLessThan(4L * MIB);
    }

    @Test
    void storageThatCannotBeFreedIsNotOverwrittenInstead() throws Exception {
        Files.write(image, pattern(MIB, 1));
        try (OpenFile file = OpenFile.open(image, OpenFile.O_RDWR)) {
            FileStore store = new FileStore(file, new Geometry(512, MIB / 512, false), true, Deallocation.NONE);
            store.perform(new BlockIo().deallocate(0, MIB / 512), 0, MIB);
            assertThat(image).hasBinaryContent(pattern(MIB, 1));
            store.perform(new BlockIo().writeZeroes(0, MIB / 512, true, false), 0, MIB);
            assertThat(image).hasBinaryContent(new byte[MIB]);
        }
    }

    @Test
    void openingLeavesTheImagesTimeAlone() throws IOException {
        FileTime longAgo = FileTime.fromMillis(1_000_000);
        Files.setLastModifiedTime(Files.write(image, pattern(4096, 1)), longAgo);
        try (BlockDevice device = Images.open(image, options)) {
            assertThat(device.deallocation()).isEqualTo(Deallocation.ZEROES);
        }
        assertThat(Files.getLastModifiedTime(image)).isEqualTo(longAgo);
    }

    @Test
    void readOnlyRefusesEveryChange() throws IOException {
        byte[] content = pattern(4096, 1);
        Files.write(image, content);
        try (BlockDevice device = Images.open(image, options.withReadOnly(true))) {
            Driver driver = new Driver(device);
            assertThat(device.geometry().readOnly()).isTrue();
            assertThat(driver.tryWrite(0, new byte[512])).isEqualTo(BlockStatus.READ_ONLY);
            assertThat(driver.run(new BlockIo().deallocate(0, 8))).isEqualTo(BlockStatus.READ_ONLY);
            assertThat(driver.run(new BlockIo().writeZeroes(0, 8, false, false)))
                    .isEqualTo(BlockStatus.READ_ONLY);
            assertThat(driver.run(new BlockIo().flush())).isEqualTo(BlockStatus.OK);
            assertThat(driver.read(0, 8)).isEqualTo(content);
        }
    }

    @Test
    void readsWhatIsOnlyPartlyCached() throws Exception {
        byte[] content = pattern(MIB, 1);
        try (BlockDevice device = Images.open(image, options.withSizeBytes(MIB))) {
            Driver driver = new Driver(device);
            driver.write(0, content);
            driver.run(new BlockIo().flush());
            Process evict = new ProcessBuilder("dd", "if=" + image, "iflag=nocache", "count=0").start();
            assertThat(evict.waitFor()).isZero();
            driver.write(0, Arrays.copyOf(content, 4096));

            assertThat(driver.read(0, MIB / 512)).isEqualTo(content);
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "8192, 16", "1024, 2", "1500, 2", "8192, 2047", "1048064, 2047"})
    void readingPastATruncatedEndFailsTheDevice(long newSize, long block) throws IOException {
        Files.write(image, pattern(MIB, 1));
        BlockDevice device = Images.open(image, options);
        Driver driver = new Driver(device);
        driver.read(0, MIB / 512);
        truncate(newSize);
        try (CapturedLog log = new CapturedLog()) {
            assertThat(driver.tryRead(block, 1)).isEqualTo(BlockStatus.IO_ERROR);
            assertThat(log.lines()).singleElement().asString().contains("disk.img", "truncated");
        }
        assertThatThrownBy(device::close).hasMessageContaining("truncated");
    }

    @Test
    void aWriteDoesNotGrowATruncatedImageBack() throws IOException {
        BlockDevice device = Images.open(image, options.withSizeBytes(MIB));
        truncate(4096);
        assertThat(new Driver(device).tryWrite(MIB / 512 - 1, new byte[512])).isEqualTo(BlockStatus.IO_ERROR);
        assertThat(image).hasSize(4096);
        assertThatThrownBy(device::close).hasMessageContaining("truncated");
    }

    @Test
    void aDeletedImageTakesNoWritesButCanBeRescued() throws IOException {
        Files.write(image, pattern(4096, 1));
        BlockDevice device = Images.open(image, options);
        Driver driver = new Driver(device);
        Files.delete(image);

        assertThat(driver.tryWrite(0, new byte[512])).isEqualTo(BlockStatus.IO_ERROR);
        assertThat(driver.run(new BlockIo().flush())).isEqualTo(BlockStatus.IO_ERROR);
        assertThat(driver.read(0, 8)).isEqualTo(pattern(4096, 1));
        assertThatThrownBy(device::close).hasMessageContaining("deleted");
    }

    @Test
    void readsAndWritesDoNotAllocate() throws IOException {
        try (BlockDevice device = Images.open(image, options.withSizeBytes(MIB))) {
            Thread self = Thread.currentThread();
            BlockChannel channel = device.openChannel(() -> LockSupport.unpark(self));
            BlockIo[] ios = Stream.generate(BlockIo::new).limit(64).toArray(BlockIo[]::new);
            MemorySegment memory = Driver.memory(pattern(512, 1));
            var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
            int rounds = 500;
            long operations = 2L * rounds * ios.length;
            // Allocation stops only once the code is compiled, so try until it has.
            long allocated = Long.MAX_VALUE;
            for (int attempt = 0; attempt < 200 && allocated >= operations; attempt++) {
                long before = threads.getTotalThreadAllocatedBytes();
                for (int round = 0; round < 2 * rounds; round++) {
                    runRound(channel, ios, memory, round % 2 == 0);
                }
                allocated = threads.getTotalThreadAllocatedBytes() - before;
            }
            assertThat(allocated).isLessThan(operations);
            assertThat(ios).allMatch(io -> io.status() == BlockStatus.OK);
        }
    }

    private static void runRound(BlockChannel channel, BlockIo[] ios, MemorySegment memory, boolean writing) {
        int deferred = 0;
        for (int block = 0; block < ios.length; block++) {
            BlockIo io = writing ? ios[block].write(block, 1, memory, 0, false) : ios[block].read(block, 1, memory, 0);
            deferred += channel.submit(io) ? 0 : 1;
        }
        channel.flushSubmissions();
        while (deferred > 0) {
            LockSupport.park();
            deferred -= channel.poll(_ -> {}, ios.length);
        }
    }
}
