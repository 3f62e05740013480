package io.nvmeof.target.control;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Changes small files so that a crash leaves the old one or the new one, whole. It waits for a disk. */
public final class DurableFiles {
    private DurableFiles() {}

    /** Null permissions are those of any new file. */
    public static void replace(Path file, byte[] content, @Nullable Set<PosixFilePermission> permissions)
            throws IOException {
        // The umask applies to these, so given permissions are set afterwards.
        Set<PosixFilePermission> atFirst =
                PosixFilePermissions.fromString(permissions == null ? "rw-rw-rw-" : "rw-------");
        Path draft =
                Files.createTempFile(folderOf(file), ".nvmeof-", ".tmp", PosixFilePermissions.asFileAttribute(atFirst));
        try {
            Files.write(draft, content, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            if (permissions != null) {
                Files.setPosixFilePermissions(draft, permissions);
            }
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
        syncName(file);
    }

    /** Why a file could not be read or changed, for a message that names it. */
    public static String explain(IOException failure) {
        return switch (failure) {
            case AccessDeniedException _ -> "permission is denied, for it or for its folder";
            case NoSuchFileException _ -> "its folder does not exist";
            default -> String.valueOf(failure.getMessage());
        };
    }

    static void delete(Path file) throws IOException {
        Files.deleteIfExists(file);
        syncName(file);
    }

    private static void syncName(Path file) throws IOException {
        try (FileChannel folder = FileChannel.open(folderOf(file))) {
            folder.force(true);
        }
    }

    private static Path folderOf(Path file) {
        return file.resolveSibling(".");
    }
}
