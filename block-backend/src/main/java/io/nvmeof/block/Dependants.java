package io.nvmeof.block;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.content.Sample;
import io.nvmeof.block.identity.DiskRecord;
import io.nvmeof.block.identity.Sidecars;
import io.nvmeof.block.qcow2.Header;
import io.nvmeof.block.system.ImageException;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import io.nvmeof.block.system.Text;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.FileVisitor;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the images that read through to another. It looks at each folder once, so keep one only for one operation. */
final class Dependants {
    private static final int MAX_DEPTH = 8;
    private static final int MAX_NAMED = 3;

    private record Search(Path folder, int depth) {}

    /** By the key of a backing file. */
    private final Map<Search, Map<Object, List<String>>> found = new HashMap<>();

    /** Throws if an image in the folder, or in one below it, depends on this one. */
    void requireNoneBelow(Path folder, ImageLocation image, String cure) throws ImageException {
        requireNone(new Search(folder, MAX_DEPTH), image, cure);
    }

    /** Throws if an image in its own folder depends on this one. */
    void requireNoneBeside(ImageLocation image, String cure) throws ImageException {
        requireNone(new Search(image.folder(), 1), image, cure);
    }

    static boolean hasQcow2Magic(OpenFile file) throws StoreException {
        return new Sample(file::read, file.sizeBytes()).has(0, Header.MAGIC);
    }

    /** In doubt it believes a header, but not one that a host has written into a raw disk. */
    static @Nullable String backingNameOf(Path path, OpenFile file) throws StoreException {
        String name = hasQcow2Magic(file) ? Qcow2Files.backingNameOf(file) : null;
        if (name == null) {
            return null;
        }
        try {
            DiskRecord record = DiskRecord.ofFile(path, file, true);
            return new FormatChoice(ImageLocation.find(path), record, file).isKnownRaw() ? null : name;
        } catch (ImageException _) {
            return name;
        }
    }

    private void requireNone(Search search, ImageLocation image, String cure) throws ImageException {
        if (!found.containsKey(search)) {
            found.put(search, run(search));
        }
        List<String> names = requireNonNull(found.get(search)).getOrDefault(image.key(), List.of());
        if (!names.isEmpty()) {
            String some = names.stream().sorted().limit(MAX_NAMED).collect(Collectors.joining(", "));
            String more = names.size() > MAX_NAMED ? " and " + (names.size() - MAX_NAMED) + " more" : "";
            String verb = names.size() == 1 ? " depends on it; " : " depend on it; ";
            throw new ImageException(image.realPath(), some + more + verb + cure);
        }
    }

    private static Map<Object, List<String>> run(Search search) throws ImageException {
        Map<Object, List<String>> names = new HashMap<>();
        FileVisitor<Path> visitor = new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path path, BasicFileAttributes attributes) {
                Object parent = parentKeyOf(path);
                if (parent != null) {
                    names.computeIfAbsent(parent, _ -> new ArrayList<>())
                            .add(search.folder().relativize(path).toString());
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path path, IOException failure) {
                return FileVisitResult.CONTINUE;
            }
        };
        try {
            Files.walkFileTree(search.folder(), Set.of(), search.depth(), visitor);
        } catch (IOException e) {
            throw new ImageException(search.folder(), "cannot list it: " + Text.reason(e));
        }
        return names;
    }

    private static @Nullable Object parentKeyOf(Path path) {
        if (Sidecars.isSidecar(path) || !Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
            return null;
        }
        try (OpenFile file = OpenFile.open(path, OpenFile.O_RDONLY)) {
            String name = backingNameOf(path, file);
            return name == null
                    ? null
                    : ImageLocation.find(Qcow2Files.resolve(path, name)).key();
        } catch (ImageException | StoreException _) {
            return null;
        }
    }
}
