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
import java.util.concurrent.Semaphore;

/** A block device on one of the back ends, filled so that all of it is allocated and cached. */
final class Disk {
    static final int BLOCK_BYTES = 4096;

    private Disk() {}

    /**
     * The back end is {@code file}, {@code mapped}, {@code memory}, {@code qcow2} or {@code qcow2-chain}. Its files go
     * when the JVM exits.
     */
    static BlockDevice open(String backend, int mebibytes) throws IOException {
        if (backend.equals("qcow2-chain")) {
            return Qcow2Chain.open(mebibytes);
        }
        BlockDevice device = backend.equals("memory")
                ? Images.memory((long) mebibytes << 20, BLOCK_BYTES)
                : Images.open(newImagePath(), options(backend, mebibytes));
        return fill(device, 0, 1 << 20, 1 << 20);
    }

    /** Writes up to a mebibyte at even distances. */
    static BlockDevice fill(BlockDevice device, int startBytes, int lengthBytes, long strideBytes) {
        Semaphore woken = new Semaphore(0);
        BlockChannel channel = device.openChannel(woken::release);
        MemorySegment content = mebibyteOfContent();
        long count = lengthBytes / BLOCK_BYTES;
        BlockIo io = new BlockIo();
        long end = device.geometry().blockCount();
        for (long block = startBytes / BLOCK_BYTES; block < end; block += strideBytes / BLOCK_BYTES) {
            if (!channel.submit(io.write(block, count, content, 0, false))) {
                channel.flushSubmissions();
                while (channel.poll(_ -> {}, 1) == 0) {
                    woken.acquireUninterruptibly();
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
        ImageOptions options = backend.equals("qcow2")
                ? ImageOptions.defaults().withFormat(ImageOptions.Format.QCOW2)
                : ImageOptions.defaults().withBackend(ImageOptions.Backend.valueOf(backend.toUpperCase(Locale.ROOT)));
        return options.withSizeBytes((long) mebibytes << 20).withBlockBytes(BLOCK_BYTES);
    }
}
