package io.nvmeof.block.api;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Bytes that belong to a disk besides its blocks, and outlast the process. Every method may wait for a disk. */
public interface StateFile {
    /** Well above what any state takes. */
    int MAX_BYTES = 64 * 1024;

    Path path();

    /** Null if nothing is stored. */
    byte @Nullable [] read() throws IOException;

    /** Replaces the content, durably. A crash leaves the old or the new. It fails if another opener writes it. */
    void write(byte[] content) throws IOException;

    void delete() throws IOException;
}
