package io.nvmeof.block;

import static java.util.Objects.requireNonNullElse;

import io.nvmeof.block.ImageLocation.Kind;
import io.nvmeof.block.ImageOptions.Format;
import io.nvmeof.block.content.Sample;
import io.nvmeof.block.identity.DiskRecord;
import io.nvmeof.block.identity.ImageKind;
import io.nvmeof.block.qcow2.Header;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether an image is qcow2. A host can write any header into a raw disk, and sidecars get lost, so the bytes
 * alone never lead to a backing file. That takes what no host can change: the user's word, the file's name, or a
 * sidecar that names the same backing file.
 */
final class FormatChoice {
    private final ImageLocation location;
    private final DiskRecord record;
    private final OpenFile file;
    private final long fileBytes;
    private final Sample sample;

    FormatChoice(ImageLocation location, DiskRecord record, OpenFile file) throws StoreException {
        this.location = location;
        this.record = record;
        this.file = file;
        fileBytes = file.sizeBytes();
        sample = new Sample(file::read, fileBytes);
    }

    /** For an image that is yet to be created. */
    static boolean createsQcow2(Path path, Format format) {
        return format == Format.QCOW2 || (format == Format.AUTO && isNamedQcow2(path));
    }

    /** Null for what is raw, or is left to be refused as a container. */
    @Nullable
    Header header(Format format) throws StoreException {
        ImageKind own = record.ownKind();
        boolean recorded = own != null && own.qcow2();
        if (format == Format.RAW) {
            if (recorded && sample.has(0, Header.MAGIC)) {
                throw StoreException.of("it was served as qcow2, and as a raw disk a write would ruin it; leave out the"
                        + " format, or delete its sidecar to insist");
            }
            return null;
        }
        if (format == Format.QCOW2) {
            return declaredHeader();
        }
        if (!recorded && !(looksLikeQcow2() && mayGuess())) {
            return null;
        }
        Header header = Qcow2Files.headerOf(file);
        String backing = requireNonNullElse(header.backingName(), "");
        if (!backing.isEmpty()
                && !isNamedQcow2(location.realPath())
                && record.kinds().stream().noneMatch(kind -> kind.backing().equals(backing))) {
            throw StoreException.of("it looks like qcow2 with the backing file '" + backing + "', but a host could"
                    + " have written that into a raw disk; give --format qcow2 or --format raw");
        }
        return header;
    }

    /** No host can change the size, and growing adds zeros. Anything else is another file, written over this one. */
    boolean isKnownRaw() throws StoreException {
        long rawBytes = record.rawBytes();
        return rawBytes > 0 && rawBytes <= fileBytes && sample.has(rawBytes, "\0".repeat(Images.DEFAULT_BLOCK_BYTES));
    }

    boolean looksLikeQcow2() throws StoreException {
        return location.kind() == Kind.FILE && sample.has(0, Header.MAGIC) && !isKnownRaw();
    }

    private Header declaredHeader() throws StoreException {
        if (location.kind() != Kind.FILE) {
            throw StoreException.of("qcow2 is served only from regular files; copy it to one with `qemu-img convert`");
        }
        if (isKnownRaw()) {
            throw StoreException.of("it was served as a raw disk, so any header in it is a host's; leave out the"
                    + " format, or delete its sidecar to insist");
        }
        return Qcow2Files.headerOf(file);
    }

    /** Not against any record, nor where a raw disk could have been served without leaving one. */
    private boolean mayGuess() {
        List<ImageKind> kinds = record.kinds();
        if (!kinds.isEmpty()) {
            return kinds.stream().allMatch(ImageKind::qcow2);
        }
        Path path = location.realPath();
        return isNamedQcow2(path) || Files.isWritable(location.folder()) || !Files.isWritable(path);
    }

    static boolean isNamedQcow2(Path path) {
        return path.toString().toLowerCase(Locale.ROOT).endsWith(".qcow2");
    }
}
