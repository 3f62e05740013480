package io.nvmeof.block;

import io.nvmeof.block.ImageLocation.Kind;
import io.nvmeof.block.api.Deallocation;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.block.content.Container;
import io.nvmeof.block.content.Sample;
import io.nvmeof.block.qcow2.Backing;
import io.nvmeof.block.qcow2.Header;
import io.nvmeof.block.qcow2.Qcow2Store;
import io.nvmeof.block.store.FileStore;
import io.nvmeof.block.system.ImageException;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Makes stores of qcow2 files, following the chain of their backing files, which it locks for reading. */
final class Qcow2Files {
    static final int MAX_BACKING_FILES = 64;

    private final Path top;
    private final Predicate<Path> allowed;
    private final List<Object> seen = new ArrayList<>();

    private Qcow2Files(Path top, Predicate<Path> allowed) throws ImageException {
        this.top = top;
        this.allowed = allowed;
        seen.add(ImageLocation.find(top).key());
    }

    /** Unless it throws, the store takes over the file. */
    static Qcow2Store open(Path path, OpenFile file, Header header, boolean readOnly)
            throws ImageException, StoreException {
        return storeOf(file, header, openBacking(path, header, _ -> true), readOnly);
    }

    /** Touches no backing file that is not allowed. */
    static Backing openBacking(Path path, Header header, Predicate<Path> allowed) throws ImageException {
        return new Qcow2Files(path, allowed).below(path, header);
    }

    static Header headerOf(OpenFile file) throws StoreException {
        return Header.read(bytesOf(file, true, true));
    }

    static @Nullable String backingNameOf(OpenFile file) throws StoreException {
        return Header.readBackingName(bytesOf(file, true, true));
    }

    /** Makes an empty file an image that holds nothing of its own. The caller syncs it. */
    static void format(OpenFile file, long sizeBytes, @Nullable String backingName, boolean backingIsQcow2)
            throws StoreException {
        Header.create(bytesOf(file, true, false), sizeBytes, backingName, backingIsQcow2 ? "qcow2" : "raw");
    }

    /** As for QEMU, a relative name starts at the folder that the image was named in. */
    static Path resolve(Path image, String backingName) throws ImageException {
        try {
            if (!backingName.matches("(?s)[^/]*:.*")) {
                return image.resolveSibling(backingName);
            }
        } catch (InvalidPathException _) {
            // It is refused below.
        }
        throw new ImageException(
                image, "its backing file '" + backingName + "' is not a path; give it one with `qemu-img rebase -u`");
    }

    private Backing below(Path image, Header header) throws ImageException {
        String name = header.backingName();
        if (name == null) {
            return Backing.NONE;
        }
        Path path = resolve(image, name);
        if (!allowed.test(path)) {
            throw new ImageException(
                    top, "its backing file '" + name + "' is not an image in the data folder; move it there");
        }
        ImageLocation location = locate(path);
        OpenFile file = null;
        try {
            file = OpenFile.open(location.realPath(), OpenFile.O_RDONLY);
            file.lock(true);
            Backing backing = layerOf(path, file, location.kind() == Kind.FILE, header.backingFormat());
            file = null;
            return backing;
        } catch (StoreException e) {
            throw new ImageException(top, "its backing file " + path + ": " + e.getMessage());
        } finally {
            if (file != null) {
                file.close();
            }
        }
    }

    private ImageLocation locate(Path path) throws ImageException {
        ImageLocation location;
        try {
            location = ImageLocation.find(path);
        } catch (ImageException e) {
            throw new ImageException(top, "its backing file " + e.getMessage());
        }
        if (location.kind() == Kind.MISSING) {
            throw new ImageException(
                    top, "its backing file " + path + " is missing; put it back, or run `qemu-img rebase -u`");
        }
        if (seen.contains(location.key())) {
            throw new ImageException(
                    top, "its backing files form a loop at " + path + "; correct that with `qemu-img rebase -u`");
        }
        if (seen.size() > MAX_BACKING_FILES) {
            throw new ImageException(
                    top, "it has over " + MAX_BACKING_FILES + " backing files; copy it with `qemu-img convert`");
        }
        seen.add(location.key());
        return location;
    }

    private Backing layerOf(Path path, OpenFile file, boolean regularFile, @Nullable String format)
            throws ImageException, StoreException {
        String found = format != null ? format : probe(file);
        if (found.equals("raw")) {
            return Backing.of(bytesOf(file, regularFile, true), (position, _) -> file.nextData(position));
        }
        if (!found.equals("qcow2")) {
            throw StoreException.of("it is in " + found + " format; convert it to raw or qcow2 with `qemu-img`");
        }
        Header header = headerOf(file);
        // It may be a raw disk, whose host has named a file that it wants to read.
        if (format == null && header.backingName() != null) {
            throw StoreException.of("the image above it does not say that it is qcow2; say so with"
                    + " `qemu-img rebase -u -b BACKING -F qcow2 IMAGE`");
        }
        Qcow2Store store = storeOf(file, header, below(path, header), true);
        return Backing.of(store, store::nextData);
    }

    private static String probe(OpenFile file) throws StoreException {
        Container container = Container.of(new Sample(file::read, file.sizeBytes()));
        return container == null ? "raw" : container.name();
    }

    private static Qcow2Store storeOf(OpenFile file, Header header, Backing backing, boolean readOnly)
            throws StoreException {
        try {
            return new Qcow2Store(bytesOf(file, true, readOnly), header, backing, readOnly);
        } catch (StoreException | RuntimeException e) {
            backing.close();
            throw e;
        }
    }

    static FileStore bytesOf(OpenFile file, boolean regularFile, boolean readOnly) throws StoreException {
        long blocks = Math.max(1, file.sizeBytes() / Images.DEFAULT_BLOCK_BYTES);
        Geometry geometry = new Geometry(Images.DEFAULT_BLOCK_BYTES, blocks, readOnly);
        boolean punches = !readOnly && file.canPunchHoles();
        return new FileStore(file, geometry, regularFile, punches ? Deallocation.ZEROES : Deallocation.NONE);
    }
}
