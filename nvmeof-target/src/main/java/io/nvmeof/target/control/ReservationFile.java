package io.nvmeof.target.control;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.UUID;

/**
 * Keeps one namespace's reservations through a power loss. The file exists only while a host has asked for that. Every
 * method that can throw waits for a disk, so keep them off a loop.
 */
public final class ReservationFile {
    /** Well above what the most registrants take. */
    private static final int MAX_BYTES = 64 * 1024;

    private final Path path;
    private final UUID namespace;
    private final ReservationState atOpening;

    private ReservationFile(Path path, UUID namespace) throws IOException {
        this.path = path.toAbsolutePath();
        this.namespace = namespace;
        try {
            atOpening = read();
        } catch (IOException e) {
            throw named(e);
        }
    }

    /**
     * Reads the file, if it exists, for the namespace with this UUID. It creates and changes nothing.
     *
     * @throws IOException with a message for the user, if it is unreadable, damaged, too new or another namespace's
     */
    public static ReservationFile open(Path path, UUID namespace) throws IOException {
        return new ReservationFile(path, namespace);
    }

    public Path path() {
        return path;
    }

    ReservationState atOpening() {
        return atOpening;
    }

    /** Makes a persistent state durable, and for any other removes the file. A crash leaves the old or the new. */
    void save(ReservationState state) throws IOException {
        try {
            // Whatever has taken the file's place since is not ours to overwrite.
            read();
            if (state.persistent()) {
                DurableFiles.replace(
                        path, ReservationFormat.encode(namespace, state).getBytes(ISO_8859_1), null);
            } else {
                DurableFiles.delete(path);
            }
        } catch (IOException e) {
            throw named(e);
        }
    }

    private ReservationState read() throws IOException {
        if (Files.exists(path, LinkOption.NOFOLLOW_LINKS) && !Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
            throw new IOException("it is not a regular file; move it away, or name another");
        }
        try (InputStream in = Files.newInputStream(path, LinkOption.NOFOLLOW_LINKS)) {
            return ReservationFormat.decode(namespace, new String(in.readNBytes(MAX_BYTES), ISO_8859_1));
        } catch (NoSuchFileException _) {
            return ReservationState.UNUSED;
        }
    }

    private IOException named(IOException failure) {
        return new IOException(
                Printable.of("reservation file " + path + ": " + DurableFiles.explain(failure)), failure);
    }
}
