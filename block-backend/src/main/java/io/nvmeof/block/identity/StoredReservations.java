package io.nvmeof.block.identity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.StateFile;
import io.nvmeof.block.system.DurableFiles;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The file that keeps a disk's reservations. The disk's record says where it is, so the disk cannot be served under its
 * old identity without it. Of the read-only openers of one image, only one may have it.
 */
public final class StoredReservations implements StateFile {
    /** What a user puts in place of a file that is lost. */
    private static final String NONE = "none";

    private final Path path;
    private final Path image;
    private OpenFile file;
    private DiskRecord record;
    private @Nullable UUID disk;
    private boolean claimed;

    public StoredReservations(Path path, Path image, OpenFile file, DiskRecord record) {
        this.path = path;
        this.image = image;
        this.file = file;
        this.record = record;
    }

    /** Throws if the disk that hosts know by this UUID has reservations that it would be served without. Changes no file. */
    public void check(UUID shownAs) throws IOException {
        Path former = record.formerPlaceOfReservations();
        if (former != null && isOtherFileOf(shownAs, former)) {
            throw new IOException("its reservations were left in " + former + "; move that file to " + path);
        }
        boolean present = Files.exists(path, LinkOption.NOFOLLOW_LINKS);
        for (Path last : record.lastPlacesOfReservations(shownAs)) {
            // Deleting the file where it lies is how a user drops the reservations.
            if (!present && !last.equals(path)) {
                throw new IOException("its reservations were last in " + last + "; move that file to " + path
                        + ", or write '" + NONE + "' there to start without them");
            }
        }
        if (present) {
            claim();
        }
    }

    /** Brings the disk's record up to date, once that has been settled. */
    public void settle(UUID shownAs) {
        disk = shownAs;
        record.noteReservations(disk, claimed ? path : null);
        DurableFiles.narrowAccess(image, path);
    }

    /** Follows the disk into the file that has taken its image's name. The caller has that to itself. */
    public synchronized void follow(OpenFile newFile, DiskRecord newRecord) {
        if (claimed) {
            file.dropClaim();
        }
        file = newFile;
        record = newRecord;
    }

    @Override
    public Path path() {
        return path;
    }

    @Override
    public byte @Nullable [] read() throws IOException {
        return read(path);
    }

    /** For a disk that is yet to be created. */
    public static byte @Nullable [] read(Path path) throws IOException {
        if (!Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            return null;
        }
        if (!Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
            throw new IOException("it is not a regular file; move it away");
        }
        try (InputStream in = Files.newInputStream(path, LinkOption.NOFOLLOW_LINKS)) {
            byte[] content = in.readNBytes(MAX_BYTES);
            return new String(content, UTF_8).strip().equals(NONE) ? null : content;
        }
    }

    @Override
    public synchronized void write(byte[] content) throws IOException {
        claimUnlessChanged();
        DurableFiles.replaceBeside(image, path, content);
        record.noteReservations(requireNonNull(disk), path);
    }

    @Override
    public synchronized void delete() throws IOException {
        claimUnlessChanged();
        DurableFiles.delete(path);
        record.noteReservations(requireNonNull(disk), null);
        dropClaim();
    }

    private boolean isOtherFileOf(UUID shownAs, Path other) throws IOException {
        if (!Files.isReadable(other) || (Files.exists(path) && Files.isSameFile(other, path))) {
            return false;
        }
        byte[] content = read(other);
        return content != null && new String(content, UTF_8).contains(shownAs.toString());
    }

    /** Without the claim, this opener has seen no file. One that is there now is another's work. */
    private void claimUnlessChanged() throws IOException {
        if (!claimed) {
            claim();
            if (Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
                dropClaim();
                throw new IOException(
                        "another target has stored reservations since this one started; restart this one");
            }
        }
    }

    private void claim() throws IOException {
        try {
            claimed = file.tryClaim();
        } catch (StoreException e) {
            throw new IOException(e.getMessage(), e);
        }
        if (!claimed) {
            throw new IOException("another target serves the image and keeps its reservations; stop that one first");
        }
    }

    private void dropClaim() {
        file.dropClaim();
        claimed = false;
    }
}
