package io.nvmeof.target.app.cli.initiator;

import io.nvmeof.target.app.cli.shared.StatusLine;
import io.nvmeof.target.host.Namespace;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import me.tongfei.progressbar.ProgressBar;
import org.agrona.BitUtil;

/** Copies any range of bytes between a namespace and a file, through one buffer, with a progress bar. */
final class Copier {
    private static final int CHUNK_BYTES = 4 << 20;
    private static final int MEBIBYTE = 1 << 20;

    private interface Step {
        void accept(Chunk chunk) throws IOException;
    }

    /**
     * A part of the range.
     *
     * @param position where it starts in the file
     * @param bytes its own memory, which lies within {@code blocks}
     * @param blocks memory for the whole blocks that it touches, from {@code lba} on
     */
    private record Chunk(long position, ByteBuffer bytes, long lba, MemorySegment blocks) {}

    private final Namespace namespace;
    private final long startByte;
    private final long lengthBytes;
    private final PrintWriter err;
    private final MemorySegment buffer = Arena.ofAuto().allocate(CHUNK_BYTES, Long.BYTES);
    private final ByteBuffer zeroes = ByteBuffer.allocate(CHUNK_BYTES);

    Copier(Namespace namespace, long startByte, long lengthBytes, PrintWriter err) throws IOException {
        long sizeBytes = namespace.info().sizeBytes();
        if (startByte > sizeBytes || lengthBytes > sizeBytes - startByte) {
            throw new IOException(lengthBytes + " bytes from offset " + startByte + " do not fit in "
                    + NamespaceMixin.nameOf(namespace) + ", which has " + sizeBytes + "; nothing was copied");
        }
        this.namespace = namespace;
        this.startByte = startByte;
        this.lengthBytes = lengthBytes;
        this.err = err;
    }

    void requireBlank() throws IOException {
        forEachChunk("checking", chunk -> {
            if (readsData(chunk)) {
                throw new IOException(NamespaceMixin.nameOf(namespace)
                        + " holds data where the file would go; --force overwrites it");
            }
        });
    }

    /** Keeps the rest of a block that the range covers only in part. */
    void copyFrom(FileChannel source, Path name) throws IOException {
        forEachChunk("copying", chunk -> {
            ByteBuffer bytes = chunk.bytes();
            if (bytes.remaining() != chunk.blocks().byteSize()) {
                namespace.read(chunk.lba(), chunk.blocks());
            }
            while (bytes.hasRemaining()) {
                if (source.read(bytes, chunk.position() + bytes.position()) < 0) {
                    throw new IOException(name + " shrank while it was copied; the namespace holds only part of it");
                }
            }
            namespace.write(chunk.lba(), chunk.blocks());
        });
        namespace.flush();
    }

    /** Takes an empty file, and leaves holes in it for chunks of zeroes. */
    void copyTo(FileChannel sink, Path name) throws IOException {
        forEachChunk("copying", chunk -> {
            if (readsData(chunk)) {
                write(sink, name, chunk.bytes(), chunk.position());
            }
        });
        if (sink.size() < lengthBytes) {
            write(sink, name, ByteBuffer.allocate(1), lengthBytes - 1);
        }
        sink.force(true);
    }

    private void forEachChunk(String activity, Step step) throws IOException {
        int blockBytes = namespace.info().blockBytes();
        try (StatusLine status = new StatusLine(err);
                ProgressBar bar = status.progressBar(activity, lengthBytes)
                        .setUnit(" MiB", MEBIBYTE)
                        .build()) {
            long position = 0;
            while (position < lengthBytes) {
                long offset = startByte + position;
                long skipped = offset % blockBytes;
                long count = Math.min(lengthBytes - position, CHUNK_BYTES - skipped);
                MemorySegment blocks = buffer.asSlice(0, BitUtil.align(skipped + count, blockBytes));
                step.accept(new Chunk(
                        position, blocks.asSlice(skipped, count).asByteBuffer(), offset / blockBytes, blocks));
                position += count;
                bar.stepTo(position);
            }
        }
    }

    /** Reads the chunk, and tells whether it has anything but zeroes. */
    private boolean readsData(Chunk chunk) throws IOException {
        namespace.read(chunk.lba(), chunk.blocks());
        return !chunk.bytes().equals(zeroes.slice(0, chunk.bytes().remaining()));
    }

    private static void write(FileChannel sink, Path name, ByteBuffer bytes, long position) throws IOException {
        try {
            while (bytes.hasRemaining()) {
                sink.write(bytes, position + bytes.position());
            }
        } catch (IOException failure) {
            throw new IOException("cannot write " + name + ": " + failure.getMessage(), failure);
        }
    }
}
