package io.nvmeof.target.app.cli.initiator;

import io.nvmeof.target.app.cli.shared.StatusLine;
import io.nvmeof.target.host.Namespace;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import me.tongfei.progressbar.ProgressBar;
import org.agrona.BitUtil;

/** Walks any range of bytes of a namespace through one buffer, with a progress bar. */
final class ChunkedRange {
    private static final int CHUNK_BYTES = 4 << 20;
    private static final int MEBIBYTE = 1 << 20;

    /** Does something with one chunk. */
    interface Step {
        void accept(Chunk chunk) throws IOException;
    }

    /**
     * A part of the range.
     *
     * @param position where it starts, counted from the start of the range
     * @param bytes its own memory, which lies within {@code blocks}
     * @param blocks memory for the whole blocks that it touches, from {@code lba} on
     */
    record Chunk(long position, MemorySegment bytes, long lba, MemorySegment blocks) {
        boolean hasPartialBlock() {
            return bytes.byteSize() != blocks.byteSize();
        }
    }

    private final int blockBytes;
    private final long startByte;
    private final long lengthBytes;
    private final PrintWriter err;
    private final MemorySegment buffer = Arena.ofAuto().allocate(CHUNK_BYTES, Long.BYTES);
    private final MemorySegment zeroes = Arena.ofAuto().allocate(CHUNK_BYTES, Long.BYTES);

    ChunkedRange(Namespace namespace, long startByte, long lengthBytes, PrintWriter err) throws IOException {
        long sizeBytes = namespace.info().sizeBytes();
        if (startByte > sizeBytes || lengthBytes > sizeBytes - startByte) {
            throw new IOException(lengthBytes + " bytes from offset " + startByte + " do not fit in namespace "
                    + namespace.id() + ", which has " + sizeBytes + "; nothing was copied");
        }
        blockBytes = namespace.info().blockBytes();
        this.startByte = startByte;
        this.lengthBytes = lengthBytes;
        this.err = err;
    }

    void forEach(String activity, Step step) throws IOException {
        try (StatusLine status = new StatusLine(err);
                ProgressBar bar = newBar(activity, status)) {
            long position = 0;
            while (position < lengthBytes) {
                long offset = startByte + position;
                long skipped = offset % blockBytes;
                long count = Math.min(lengthBytes - position, CHUNK_BYTES - skipped);
                MemorySegment blocks = buffer.asSlice(0, BitUtil.align(skipped + count, blockBytes));
                step.accept(new Chunk(position, blocks.asSlice(skipped, count), offset / blockBytes, blocks));
                position += count;
                bar.stepTo(position);
            }
        }
    }

    boolean isAllZeroes(Chunk chunk) {
        return chunk.bytes().mismatch(zeroes.asSlice(0, chunk.bytes().byteSize())) < 0;
    }

    private ProgressBar newBar(String activity, StatusLine status) {
        return status.progressBar(activity, lengthBytes)
                .setUnit(" MiB", MEBIBYTE)
                .build();
    }
}
