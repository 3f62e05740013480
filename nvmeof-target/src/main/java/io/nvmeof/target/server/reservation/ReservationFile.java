package io.nvmeof.target.server.reservation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nvmeof.block.api.StateFile;
import io.nvmeof.block.system.Text;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one volume's reservations through a power loss. The file exists only while a host has asked for that. Every
 * method that can throw waits for a disk, so keep them off a loop.
 */
public final class ReservationFile {
    private final StateFile file;
    private final UUID disk;

    /** For the disk with this identity. */
    public ReservationFile(StateFile file, UUID disk) {
        this.file = file;
        this.disk = disk;
    }

    /** Throws as {@link #read} would for this content. */
    public static void check(Path path, byte @Nullable [] content, UUID disk) throws IOException {
        try {
            decode(disk, content);
        } catch (IOException e) {
            throw named(path, e);
        }
    }

    /** Throws, with a message for the user, if the file is unreadable, damaged, too new or another disk's. */
    public ReservationState read() throws IOException {
        try {
            return decode(disk, file.read());
        } catch (IOException e) {
            throw named(file.path(), e);
        }
    }

    /** Makes a persistent state durable, and for any other removes the file. A crash leaves the old or the new. */
    public void save(ReservationState state) throws IOException {
        try {
            // Whatever has taken the file's place since is not ours to overwrite.
            decode(disk, file.read());
            if (state.persistent()) {
                file.write(ReservationFormat.encode(disk, state).getBytes(ISO_8859_1));
            } else {
                file.delete();
            }
        } catch (IOException e) {
            throw named(file.path(), e);
        }
    }

    private static ReservationState decode(UUID disk, byte @Nullable [] content) throws IOException {
        return content == null
                ? ReservationState.UNUSED
                : ReservationFormat.decode(disk, new String(content, ISO_8859_1));
    }

    private static IOException named(Path path, IOException failure) {
        return new IOException(Printable.of("reservation file " + path + ": " + Text.reason(failure)), failure);
    }
}
