package io.nvmeof.block;

import java.util.OptionalInt;
import java.util.OptionalLong;

/** How to open an image. Immutable: start from {@link #defaults} and add to it. */
public final class ImageOptions {
    /** How the image's bytes are reached. */
    public enum Backend {
        /** {@link #MAPPED} for a regular file of up to 16 GiB that can be mapped, otherwise {@link #FILE}. */
        AUTO,
        /** With system calls. */
        FILE,
        /** Reads come from a mapping, whose pages can be leased. */
        MAPPED
    }

    private final Backend backend;
    private final OptionalLong sizeBytes;
    private final OptionalInt blockBytes;
    private final boolean readOnly;

    private ImageOptions(Backend backend, OptionalLong sizeBytes, OptionalInt blockBytes, boolean readOnly) {
        this.backend = backend;
        this.sizeBytes = sizeBytes;
        this.blockBytes = blockBytes;
        this.readOnly = readOnly;
    }

    /** An existing image, on a back end that suits it, writable if it can be, with its former block size or 512. */
    public static ImageOptions defaults() {
        return new ImageOptions(Backend.AUTO, OptionalLong.empty(), OptionalInt.empty(), false);
    }

    public ImageOptions withBackend(Backend backend) {
        return new ImageOptions(backend, sizeBytes, blockBytes, readOnly);
    }

    /** Creates a missing image, sparse. An existing one must have exactly this size. */
    public ImageOptions withSizeBytes(long sizeBytes) {
        return new ImageOptions(backend, OptionalLong.of(sizeBytes), blockBytes, readOnly);
    }

    /** 512 or 4096. An image that was served before must have had the same. */
    public ImageOptions withBlockBytes(int blockBytes) {
        return new ImageOptions(backend, sizeBytes, OptionalInt.of(blockBytes), readOnly);
    }

    public ImageOptions withReadOnly(boolean readOnly) {
        return new ImageOptions(backend, sizeBytes, blockBytes, readOnly);
    }

    public Backend backend() {
        return backend;
    }

    public OptionalLong sizeBytes() {
        return sizeBytes;
    }

    public OptionalInt blockBytes() {
        return blockBytes;
    }

    public boolean readOnly() {
        return readOnly;
    }
}
