package io.nvmeof.block.identity;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.nvmeof.block.system.DurableFiles;
import io.nvmeof.block.system.ImageException;
import io.nvmeof.block.system.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The file {@code <image>.nvmeof}. */
final class SidecarFile {
    private static final int MAX_BYTES = 64 * 1024;

    private final Path path;

    SidecarFile(Path image) {
        path = Sidecars.identityOf(image);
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
    void write(Sidecar sidecar, Path image) throws IOException {
        DurableFiles.replaceBeside(image, path, sidecar.format());
    }
}
