package io.nvmeof.block.system;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.UUID;

/** Changes small files so that a crash leaves the old one or the new one, whole. It waits for a disk. */
public final class DurableFiles {
    public static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rw-------");

    private static final Set<PosixFilePermission> READ_AND_WRITE = PosixFilePermissions.fromString("rw-rw-rw-");
    private static final Set<PosixFilePermission> GROUP = PosixFilePermissions.fromString("---rwx---");

    private interface Preparation {
        void applyTo(Path draft) throws IOException;
    }

    private DurableFiles() {}

    public static void replace(Path file, byte[] content, Set<PosixFilePermission> permissions) throws IOException {
        replace(file, content, draft -> Files.setPosixFilePermissions(draft, permissions));
    }

    /** For a file that belongs to an image: whoever cannot read that cannot read this. */
    public static void replaceBeside(Path image, Path file, byte[] content) throws IOException {
        replace(file, content, draft -> shareAccess(image, draft));
    }

    /** Takes from a file, if it exists and may be changed, the access that its image does not give. */
    public static void narrowAccess(Path image, Path file) {
        try {
            PosixFileAttributes own = Files.readAttributes(file, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            Set<PosixFilePermission> permissions = own.permissions();
            if (own.isRegularFile() && permissions.retainAll(accessAllowed(image, file))) {
                Files.setPosixFilePermissions(file, permissions);
            }
        } catch (IOException _) {
            // It is missing, or another user's.
        }
    }

    public static void delete(Path file) throws IOException {
        Files.deleteIfExists(file);
        syncName(file);
    }

    /** A name beside this one for a file that is not whole yet. */
    public static Path draftOf(Path file) {
        return file.resolveSibling(".nvmeof-" + UUID.randomUUID() + ".tmp");
    }

    private static void replace(Path file, byte[] content, Preparation preparation) throws IOException {
        Path draft = Files.createFile(draftOf(file), PosixFilePermissions.asFileAttribute(OWNER_ONLY));
        try {
            Files.write(draft, content, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            preparation.applyTo(draft);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
        syncName(file);
    }

    /** Gives a draft the owner and the permissions of an image, as far as that is allowed. */
    public static void shareAccess(Path image, Path draft) throws IOException {
        PosixFileAttributes model = Files.readAttributes(image, PosixFileAttributes.class);
        PosixFileAttributeView view =
                Files.getFileAttributeView(draft, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
        try {
            view.setGroup(model.group());
            view.setOwner(model.owner());
        } catch (FileSystemException _) {
            // Only root can give a file away, and this user can read the image anyway.
        }
        try {
            view.setPermissions(accessAllowed(image, draft));
        } catch (FileSystemException _) {
            // The file system has one mode for all its files, as FAT does.
        }
    }

    private static Set<PosixFilePermission> accessAllowed(Path image, Path file) throws IOException {
        PosixFileAttributes model = Files.readAttributes(image, PosixFileAttributes.class);
        Set<PosixFilePermission> allowed = model.permissions();
        allowed.retainAll(READ_AND_WRITE);
        allowed.addAll(OWNER_ONLY);
        if (!model.group()
                .equals(Files.readAttributes(file, PosixFileAttributes.class).group())) {
            allowed.removeAll(GROUP);
        }
        return allowed;
    }

    private static void syncName(Path file) throws IOException {
        try {
            OpenFile.syncFolder(file.resolveSibling("."));
        } catch (StoreException e) {
            throw new IOException(e.getMessage(), e);
        }
    }
}
