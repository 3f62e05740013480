package io.nvmeof.block;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.system.ImageException;
import io.nvmeof.block.system.Text;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;

/**
 * What a path leads to.
 *
 * @param realPath absolute, with symbolic links followed
 * @param key equal for two paths that lead to one image
 */
record ImageLocation(Path realPath, Kind kind, Object key) {
    private static final int S_IFMT = 0xF000;
    private static final int S_IFDIR = 0x4000;
    private static final int S_IFBLK = 0x6000;
    private static final int S_IFREG = 0x8000;

    enum Kind {
        MISSING,
        FILE,
        BLOCK_DEVICE
    }

    static ImageLocation find(Path path) throws ImageException {
        try {
            try {
                return existing(path);
            } catch (NoSuchFileException e) {
                return missing(path);
            }
        } catch (ImageException e) {
            throw e;
        } catch (AccessDeniedException e) {
            throw new ImageException(
                    path, "permission denied on a folder above it; change that or run as another user");
        } catch (IOException e) {
            throw new ImageException(path, Text.reason(e) + "; check the path");
        }
    }

    private static ImageLocation existing(Path path) throws IOException {
        Path real = path.toRealPath();
        Map<String, Object> attributes = Files.readAttributes(real, "unix:mode,rdev,fileKey");
        return switch ((Integer) requireNonNull(attributes.get("mode")) & S_IFMT) {
            case S_IFREG -> new ImageLocation(real, Kind.FILE, requireNonNull(attributes.get("fileKey")));
            case S_IFBLK -> new ImageLocation(real, Kind.BLOCK_DEVICE, requireNonNull(attributes.get("rdev")));
            case S_IFDIR -> throw new ImageException(path, "it is a directory; name an image file in it");
            default -> throw new ImageException(path, "it is a pipe, socket or character device; name a file or disk");
        };
    }

    private static ImageLocation missing(Path path) throws IOException {
        if (Files.isSymbolicLink(path)) {
            throw new ImageException(
                    path, "it links to " + Files.readSymbolicLink(path) + ", which does not exist; correct the link");
        }
        Path folder = requireNonNull(path.toAbsolutePath().getParent());
        if (!Files.isDirectory(folder)) {
            throw new ImageException(path, "the folder " + folder + " does not exist; create it or correct the path");
        }
        Path real = folder.toRealPath().resolve(path.getFileName());
        return new ImageLocation(real, Kind.MISSING, real);
    }

    Path folder() {
        return requireNonNull(realPath.getParent());
    }

    /** Whether a file created here would be a mistyped device name that fills memory. */
    boolean amongDevices() {
        return realPath.startsWith("/dev") && !realPath.startsWith("/dev/shm");
    }

    /** Block devices only. */
    long deviceNumber() {
        return (Long) key;
    }
}
