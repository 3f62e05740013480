package io.nvmeof.block.identity;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.nvmeof.block.system.ImageException;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import io.nvmeof.block.system.Text;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The file {@code <image>.nvmeof}. */
final class SidecarFile {
    private static final int MAX_BYTES = 64 * 1024;

    private final Path path;

    SidecarFile(Path image) {
        // By way of the URI, which keeps the bytes of a name that the locale cannot spell.
        path = Path.of(URI.create(image.toUri() + ".nvmeof"));
    }

    Path path() {
        return path;
    }

    /** Null if there is none. */
    @Nullable
    Sidecar read() throws ImageException {
        if (!Files.exists(path, NOFOLLOW_LINKS)) {
            return null;
        }
        if (!Files.isRegularFile(path)) {
            throw Sidecar.damaged(path, "not a regular file");
        }
        byte[] content;
        try (InputStream in = Files.newInputStream(path)) {
            content = in.readNBytes(MAX_BYTES + 1);
        } catch (IOException e) {
            throw new ImageException(path, "cannot read it (" + Text.reason(e) + "); make it readable to this user");
        }
        if (content.length > MAX_BYTES) {
            throw Sidecar.damaged(path, "far too long");
        }
        return Sidecar.parse(path, content);
    }

    /** After a crash the file is the old one or the new one, whole. */
    void write(Sidecar sidecar) throws IOException {
        Path temporary = path.resolveSibling(".nvmeof-" + UUID.randomUUID() + ".tmp");
        try {
            Files.write(temporary, sidecar.format(), CREATE_NEW, WRITE, SYNC);
            Files.move(temporary, path, ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(temporary);
        }
        try {
            OpenFile.syncFolder(requireNonNull(path.getParent()));
        } catch (StoreException e) {
            Files.delete(path);
            throw new IOException(e.getMessage(), e);
        }
    }
}
