package io.nvmeof.block;

import static io.nvmeof.block.Driver.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.device.Overlays;
import io.nvmeof.block.system.FileFacts;
import io.nvmeof.block.system.NamelessFile;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OverlayTest {
    private static final ImageOptions OVERLAY = ImageOptions.defaults().withOverlay();

    /** Its last chunk is not whole. */
    private final byte[] golden = pattern((1 << 20) + 1536, 1);

    @TempDir
    Path folder;

    private Path image;

    @BeforeEach
    void writeImage() throws IOException {
        image = Files.write(folder.resolve("golden.img"), golden);
    }

    @ParameterizedTest
    @CsvSource({"0, 512, RAW", "65536, 512, RAW", "4194304, 512, RAW", "65536, 4096, RAW", "65536, 512, QCOW2"})
    void randomChangesReadBackAndNeverReachTheImage(long memoryBytes, int blockBytes, ImageOptions.Format format)
            throws IOException {
        ImageOptions options = ImageOptions.defaults().withFormat(format).withBlockBytes(blockBytes);
        int blocks = golden.length / blockBytes;
        byte[] model = Arrays.copyOf(golden, blocks * blockBytes);
        Path made = folder.resolve("made");
        try (BlockDevice disk = Images.open(made, options.withSizeBytes(model.length))) {
            new Driver(disk).write(0, model);
        }
        byte[] stored = Files.readAllBytes(made);
        SplittableRandom random = new SplittableRandom(memoryBytes + blockBytes);
        try (BlockDevice disk = Images.open(made, options.withOverlay(memoryBytes))) {
            Driver driver = new Driver(disk);
            for (int step = 0; step < 1500; step++) {
                int block = step % 100 == 0 ? blocks - 1 : random.nextInt(blocks);
                int count = Math.min(blocks - block, 1 + random.nextInt(step % 50 == 49 ? blocks : 20));
                change(driver, random, model, block, count, blockBytes);
                int first = Math.max(0, block - random.nextInt(20));
                int end = Math.min(blocks, block + count + random.nextInt(20));
                assertThat(Arrays.mismatch(
                                driver.read(first, end - first),
                                Arrays.copyOfRange(model, first * blockBytes, end * blockBytes)))
                        .as("the first wrong byte in step %d", step)
                        .isNegative();
            }
            assertThat(driver.run(new BlockIo().flush())).isEqualTo(BlockStatus.OK);
            assertThat(driver.read(0, blocks)).isEqualTo(model);
        }
        assertThat(made).hasBinaryContent(stored);
    }

    private static void change(
            Driver driver, SplittableRandom random, byte[] model, int block, int count, int blockBytes) {
        int kind = random.nextInt(4);
        byte[] data = kind < 2 ? new byte[count * blockBytes] : pattern(count * blockBytes, random.nextLong());
        BlockIo io = switch (kind) {
            case 0 -> new BlockIo().writeZeroes(block, count, false, false);
            case 1 -> new BlockIo().deallocate(block, count);
            default -> new BlockIo().write(block, count, Driver.memory(data), 0, random.nextBoolean());
        };
        assertThat(driver.run(io)).isEqualTo(BlockStatus.OK);
        System.arraycopy(data, 0, model, block * blockBytes, data.length);
    }

    @Test
    void aReaderNeverSeesAChunkHalfMade() throws IOException {
        try (BlockDevice disk = Images.open(image, OVERLAY.withOverlay(256 << 10))) {
            Driver writer = new Driver(disk);
            Driver reader = new Driver(disk);
            CompletableFuture<Void> writing = CompletableFuture.runAsync(() -> {
                for (int block = 0; block < golden.length / 512; block += 3) {
                    writer.write(block, Arrays.copyOfRange(golden, block * 512, (block + 1) * 512));
                }
            });
            do {
                assertThat(Arrays.mismatch(reader.read(0, golden.length / 512), golden))
                        .isNegative();
            } while (!writing.isDone());
            writing.join();
        }
    }

    @Test
    void overlaysShareAnImageAsDifferentDisksAndLeaveNothingBesideIt() throws IOException {
        ImageSpec spec = new ImageSpec(image, OVERLAY.withOverlay(0));
        List<BlockDevice> both = Images.openAll(List.of(spec, spec));
        try (BlockDevice one = both.getFirst();
                BlockDevice other = both.getLast()) {
            new Driver(one).write(0, pattern(512, 2));
            assertThat(new Driver(other).read(0, 1)).isEqualTo(Arrays.copyOf(golden, 512));
            assertThat(one.identity()).isNotEqualTo(other.identity());
            assertThat(one.reservations()).isNull();
        }
        assertThat(folder.toFile().list()).containsExactly("golden.img");
    }

    @Test
    void anOverlayAndAWriterKeepEachOtherOut() throws IOException {
        try (BlockDevice _ = Images.open(image, OVERLAY)) {
            assertThatThrownBy(() -> Images.open(image, ImageOptions.defaults()))
                    .hasMessageContaining("locked");
        }
        try (BlockDevice _ = Images.open(image, ImageOptions.defaults())) {
            assertThatThrownBy(() -> Images.open(image, OVERLAY)).hasMessageContaining("locked");
        }
    }

    @Test
    void anEmptiedOverlayIsANewDiskThatKeepsTheImageOpenAndLocked() throws IOException {
        BlockDevice old = Images.open(image, OVERLAY);
        new Driver(old).write(0, pattern(512, 2));
        try (BlockDevice emptied = Overlays.emptied(old)) {
            old.close();
            assertThat(emptied.identity()).isNotEqualTo(old.identity());
            assertThatThrownBy(() -> Images.open(image, ImageOptions.defaults()))
                    .hasMessageContaining("locked");
            Files.delete(image);
            assertThat(new Driver(emptied).read(0, 1)).isEqualTo(Arrays.copyOf(golden, 512));
        }
    }

    @Test
    void aHugeImageIsDiscardedAndWrittenAtBothEnds() throws IOException {
        long blocks = (1L << 40) / 512;
        try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
            file.setLength(blocks * 512);
        }
        try (BlockDevice disk = Images.open(image, OVERLAY)) {
            Driver driver = new Driver(disk);
            assertThat(driver.run(new BlockIo().deallocate(1, blocks - 1))).isEqualTo(BlockStatus.OK);
            driver.write(blocks - 1, pattern(512, 2));
            assertThat(driver.read(0, 16)).isEqualTo(Arrays.copyOf(Arrays.copyOf(golden, 512), 16 * 512));
            assertThat(driver.read(blocks - 1, 1)).isEqualTo(pattern(512, 2));
        }
    }

    @Test
    void changesPastTheLimitGoToAFileOnADiskThatHasNoName() throws IOException, StoreException {
        Path memory = Path.of("/dev/shm");
        assumeTrue(
                Files.isWritable(memory) && !Files.getFileStore(folder).type().equals("tmpfs"));
        try (OpenFile file = NamelessFile.create(List.of(folder.resolve("missing"), memory, folder))) {
            assertThat(Files.readSymbolicLink(file.procPath()).getParent()).isEqualTo(folder.toRealPath());
            assertThat(folder.toFile().list()).containsExactly("golden.img");
        }
        try (OpenFile file = NamelessFile.create(List.of(memory))) {
            assertThat(FileFacts.livesInMemory(file)).isTrue();
        }
        assertThatThrownBy(() -> NamelessFile.create(List.of(image))).hasMessageContaining("TMPDIR");
    }

    @Test
    void whatAnOverlayCannotDoIsRefusedByName() throws IOException {
        assertThatThrownBy(() -> Images.open(folder.resolve("missing"), OVERLAY.withSizeBytes(4096)))
                .hasMessageContaining("an overlay needs an image");
        assertThatThrownBy(() -> Images.open(image, OVERLAY.withBackend(ImageOptions.Backend.MAPPED)))
                .hasMessageContaining("needs the file back end");
        try (BlockDevice disk = Images.open(image, OVERLAY)) {
            assertThatThrownBy(() -> disk.resize(2 << 20)).hasMessageContaining("cannot grow");
        }
        assertThat(folder.toFile().list()).containsExactly("golden.img");
    }
}
