package io.nvmeof.target.fuzz;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.qcow2.Backing;
import io.nvmeof.block.qcow2.Header;
import io.nvmeof.block.qcow2.Qcow2Store;
import io.nvmeof.block.store.Store;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Damages a small image that QEMU made, then opens, reads and changes it. Anything may be refused with a message, but
 * nothing may throw otherwise, hang, or touch memory outside its buffer.
 */
public final class Qcow2Fuzzer {
    private static final int CLUSTER_BYTES = 512;
    private static final int HEADER_BYTES = 128;
    private static final int MAX_READ_BYTES = 64 * 1024;
    private static final int MAX_FILE_BYTES = 4 << 20;
    private static final int GUARD_BYTES = 64;
    private static final byte GUARD = 0x5A;
    private static final MemorySegment BUFFER = Arena.global().allocate(MAX_READ_BYTES + GUARD_BYTES);

    private Qcow2Fuzzer() {}

    public static void fuzzerTestOneInput(byte[] bytes) throws IOException {
        Input input = new Input(bytes);
        FileInMemory file = new FileInMemory(damaged(input));
        Qcow2Store store;
        boolean readOnly = input.oneIn(2);
        try {
            Header header = Header.read(file);
            Backing backing = header.backingName() == null
                    ? Backing.NONE
                    : Backing.of(new FileInMemory(sample("zlib")), (position, _) -> position);
            store = new Qcow2Store(file, header, backing, readOnly);
        } catch (StoreException _) {
            return;
        }
        try {
            do {
                use(store, readOnly, input);
            } while (input.hasMore());
        } finally {
            store.close();
        }
    }

    private static byte[] damaged(Input input) throws IOException {
        byte[] image = sample(input.oneOf(List.of("zlib", "zstd")));
        for (int edits = input.below(4); edits > 0; edits--) {
            int start = input.below(image.length / CLUSTER_BYTES) * CLUSTER_BYTES;
            int length = input.oneOf(HEADER_BYTES, 2 * Long.BYTES, CLUSTER_BYTES);
            input.damage(new UnsafeBuffer(image, start, length), length, ByteOrder.BIG_ENDIAN);
        }
        return input.oneIn(8) ? Arrays.copyOf(image, input.below(image.length)) : image;
    }

    private static void use(Qcow2Store store, boolean readOnly, Input input) {
        long blocks = store.currentSizeBytes() / CLUSTER_BYTES;
        long position = blocks == 0 ? 0 : Math.floorMod(input.number(), blocks) * CLUSTER_BYTES;
        long length = Math.min(
                (1L + input.below(MAX_READ_BYTES / CLUSTER_BYTES)) * CLUSTER_BYTES,
                store.currentSizeBytes() - position);
        MemorySegment guard = BUFFER.asSlice(length, GUARD_BYTES).fill(GUARD);
        BlockIo io = new BlockIo();
        try {
            switch (readOnly ? 0 : input.below(5)) {
                case 2 -> store.perform(io.write(0, 0, BUFFER, 0, false), position, length);
                case 3 -> store.perform(io.deallocate(0, 0), position, length);
                case 4 -> store.growTo(store.currentSizeBytes() + length);
                default -> {
                    if (!store.tryAtOnce(io.read(0, 0, BUFFER, 0), position, length)) {
                        store.perform(io, position, length);
                    }
                }
            }
        } catch (StoreException _) {
            // That command fails, and the next may not.
        }
        if (guard.asByteBuffer().get(0) != GUARD) {
            throw new AssertionError("it wrote past its buffer");
        }
    }

    private static byte[] sample(String compression) throws IOException {
        try (InputStream in = Qcow2Fuzzer.class.getResourceAsStream(compression + ".qcow2")) {
            return in.readAllBytes();
        }
    }

    /** It throws for a change past its end, which a real file would hide. */
    private static final class FileInMemory implements Store {
        private byte[] content;

        FileInMemory(byte[] content) {
            this.content = content;
        }

        @Override
        public boolean tryAtOnce(BlockIo io, long position, long length) {
            if (position + length > content.length) {
                return false;
            }
            perform(io, position, length);
            return true;
        }

        @Override
        public void perform(BlockIo io, long position, long length) {
            if (length == 0) {
                return;
            }
            MemorySegment range = MemorySegment.ofArray(content).asSlice(position, length);
            switch (io.operation()) {
                case READ -> io.memory().asSlice(io.memoryOffset(), length).copyFrom(range);
                case WRITE -> range.copyFrom(io.memory().asSlice(io.memoryOffset(), length));
                default -> range.fill((byte) 0);
            }
        }

        @Override
        public void growTo(long sizeBytes) throws IOException {
            if (sizeBytes > MAX_FILE_BYTES) {
                throw new IOException("it is full");
            }
            content = Arrays.copyOf(content, (int) sizeBytes);
        }

        @Override
        public long currentSizeBytes() {
            return content.length;
        }

        @Override
        public void requireIntact() {}

        @Override
        public void sync() {}

        @Override
        public void close() {}
    }
}
