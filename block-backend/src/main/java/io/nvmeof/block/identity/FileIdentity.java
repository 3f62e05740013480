package io.nvmeof.block.identity;

import io.nvmeof.block.system.FileFacts;
import io.nvmeof.block.system.ImageException;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import io.nvmeof.block.system.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The identity of a regular file: the recorded one, if the record is about this very file, and otherwise a new one. */
public final class FileIdentity implements IdentitySource {
    private static final Logger LOG = LoggerFactory.getLogger(FileIdentity.class);

    private final Path path;
    private final Path realPath;
    private final SidecarFile sidecarFile;
    private final FileFacts facts;
    private final String fingerprint;
    private final long sizeBytes;
    private final boolean readOnly;
    private @Nullable Sidecar beside;
    private @Nullable CarriedRecord carried;

    private FileIdentity(Path path, Path realPath, OpenFile file, boolean readOnly) throws StoreException {
        this.path = path;
        this.realPath = realPath;
        this.sidecarFile = new SidecarFile(realPath);
        this.facts = FileFacts.of(file);
        this.fingerprint = Identities.fingerprint(facts);
        this.sizeBytes = file.sizeBytes();
        this.readOnly = readOnly;
    }

    /** A file that was just created owes nothing to a sidecar that was lying there. */
    public static FileIdentity ofCreated(Path path, Path realPath, OpenFile file) throws StoreException {
        return new FileIdentity(path, realPath, file, false);
    }

    public static FileIdentity ofExisting(Path path, Path realPath, OpenFile file, boolean readOnly)
            throws StoreException, ImageException {
        FileIdentity identity = new FileIdentity(path, realPath, file, readOnly);
        identity.beside = identity.sidecarFile.read();
        identity.carried = CarriedRecord.read(realPath);
        return identity;
    }

    /** For an image that is yet to be created: a stale sidecar will be replaced, but an unreadable one must not be. */
    public static void checkStaleSidecar(Path realPath) throws ImageException {
        new SidecarFile(realPath).read();
    }

    /** The record that is about this file. */
    private @Nullable Sidecar own() {
        if (beside != null && beside.fingerprint().equals(fingerprint)) {
            return beside;
        }
        if (carried != null && carried.sidecar().fingerprint().equals(fingerprint)) {
            // Deleting the sidecar is how a user asks for a new identity.
            boolean deleted = beside == null && carried.home().equals(home());
            return deleted ? null : carried.sidecar();
        }
        return null;
    }

    /** Failing that, the record of the file that this one was probably copied from. */
    private @Nullable Sidecar inherited() {
        return carried != null ? carried.sidecar() : beside;
    }

    private String home() {
        return sidecarFile.path().toUri().toString();
    }

    @Override
    public int blockBytes(OptionalInt requested) throws ImageException {
        Sidecar own = own();
        if (own == null) {
            Sidecar inherited = inherited();
            return requested.orElse(inherited != null ? inherited.blockBytes() : DEFAULT_BLOCK_BYTES);
        }
        if (requested.isPresent() && requested.getAsInt() != own.blockBytes()) {
            String problem = "it was served with %s-byte blocks, not %s; leave out the block size"
                    .formatted(own.blockBytes(), requested.getAsInt());
            String otherCure = ", or delete " + sidecarFile.path() + " to serve it as a new disk";
            throw new ImageException(path, own.equals(beside) ? problem + otherCure : problem);
        }
        return own.blockBytes();
    }

    @Override
    public UUID foresee(int blockBytes) {
        Sidecar own = own();
        if (own != null) {
            return own.identity();
        }
        // Read-only openers may race to write the sidecar, so they must all arrive at the same identity.
        return readOnly || !Files.isWritable(realPath.resolveSibling(".")) ? derived(blockBytes) : UUID.randomUUID();
    }

    @Override
    public UUID settle(int blockBytes) {
        String name = Text.printable(path);
        Sidecar own = own();
        Sidecar record = new Sidecar(foresee(blockBytes), blockBytes, fingerprint);
        boolean stored = record.equals(beside) || tryToStore(record, name);
        if (own == null) {
            if (!stored) {
                record = new Sidecar(derived(blockBytes), blockBytes, fingerprint);
            }
            explainNewIdentity(name, blockBytes);
        }
        CarriedRecord copy = new CarriedRecord(stored ? home() : "", record);
        if (!readOnly && !copy.equals(carried)) {
            copy.write(realPath);
        }
        return record.identity();
    }

    private boolean tryToStore(Sidecar record, String name) {
        try {
            sidecarFile.write(record);
            return true;
        } catch (IOException e) {
            LOG.info("{}: cannot write a sidecar ({}), so its identity rests on the file alone", name, Text.reason(e));
            return false;
        }
    }

    private void explainNewIdentity(String name, int blockBytes) {
        if (inherited() != null) {
            LOG.info(
                    "{}: it is a copy, was recreated or has lost its sidecar, so hosts see a new disk, with {}-byte"
                            + " blocks",
                    name,
                    blockBytes);
        }
        if (!facts.conclusive()) {
            LOG.warn(
                    "{}: this file system cannot tell a recreated image from the old one; delete both files together",
                    name);
        }
    }

    private UUID derived(int blockBytes) {
        String evidence = facts.conclusive() ? "" : " " + sizeBytes + " " + realPath.toUri();
        return Identities.derive("file " + fingerprint + evidence, blockBytes);
    }
}
