package io.nvmeof.benchmarks;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** A block device on one of the back ends, filled so that all of it is allocated and cached. */
final class Disk {
    static final int BLOCK_BYTES = 4096;

    private Disk() {}

    /** The back end is {@code file}, {@code mapped} or {@code memory}. Its files go when the JVM exits. */
    static BlockDevice open(String backend, int mebibytes) throws IOException {
        long bytes = (long) mebibytes << 20;
        BlockDevice device = backend.equals("memory")
                ? Images.memory(bytes, BLOCK_BYTES)
                : Images.open(newImagePath(), options(backend, mebibytes));
        BlockChannel channel = device.openChannel(() -> {});
        MemorySegment content = mebibyteOfContent();
        long count = content.byteSize() / BLOCK_BYTES;
        BlockIo io = new BlockIo();
        for (long block = 0; block < device.geometry().blockCount(); block += count) {
            if (!channel.submit(io.write(block, count, content, 0, false))) {
                channel.flushSubmissions();
                while (channel.poll(_ -> {}, 1) == 0) {
                    Thread.onSpinWait();
                }
            }
            check(io);
        }
        return device;
    }

    static void check(BlockIo io) {
        if (io.status() != BlockStatus.OK) {
            throw new IllegalStateException(io.operation() + " ended with " + io.status());
        }
    }

    static MemorySegment mebibyteOfContent() {
        return Defaults.offHeap(1 << 20).fill((byte) 1);
    }

    static Path newImagePath() throws IOException {
        Path folder = Files.createTempDirectory("nvmeof-benchmark");
        Path image = folder.resolve("disk.img");
        List.of(folder, image, folder.resolve("disk.img.nvmeof"))
                .forEach(path -> path.toFile().deleteOnExit());
        return image;
    }

    static ImageOptions options(String backend, int mebibytes) {
        ImageOptions.Backend kind = ImageOptions.Backend.valueOf(backend.toUpperCase(Locale.ROOT));
        return ImageOptions.defaults()
                .withBackend(kind)
                .withSizeBytes((long) mebibytes << 20)
                .withBlockBytes(BLOCK_BYTES);
    }
}
