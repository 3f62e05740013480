package io.nvmeof.block.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes temporary files that end with their descriptor, however the process ends. */
public final class NamelessFile {
    private static final Logger LOG = LoggerFactory.getLogger(NamelessFile.class);

    private static final int O_DIRECTORY = "aarch64".equals(System.getProperty("os.arch")) ? 0x4000 : 0x1_0000;
    private static final int O_TMPFILE = 0x40_0000 | O_DIRECTORY;

    private NamelessFile() {}

    /** Where temporary files may go, in order of preference. */
    public static List<Path> usualFolders() {
        return Stream.of(System.getenv("TMPDIR"), "/var/tmp", System.getProperty("java.io.tmpdir"))
                .filter(Objects::nonNull)
                .filter(name -> !name.isEmpty())
                .map(Path::of)
                .toList();
    }

    /** In the first folder that is on a disk, or else in the first that takes it. */
    public static OpenFile create(List<Path> folders) throws StoreException {
        Path inMemory = null;
        for (Path folder : folders) {
            try {
                OpenFile file = createIn(folder);
                if (!livesInMemory(file)) {
                    return file;
                }
                file.close();
                inMemory = inMemory == null ? folder : inMemory;
            } catch (StoreException e) {
                LOG.debug("{}: {}", Text.printable(folder), e.getMessage());
            }
        }
        if (inMemory == null) {
            throw StoreException.of("no folder takes a temporary file; set TMPDIR to one that does");
        }
        LOG.warn("a temporary file in {} takes memory; set TMPDIR to a folder on a disk", Text.printable(inMemory));
        return createIn(inMemory);
    }

    private static boolean livesInMemory(OpenFile file) {
        try {
            return FileFacts.livesInMemory(file);
        } catch (StoreException _) {
            return false;
        }
    }

    private static OpenFile createIn(Path folder) throws StoreException {
        try {
            return OpenFile.open(folder, O_TMPFILE | OpenFile.O_RDWR | OpenFile.O_EXCL);
        } catch (StoreException e) {
            if (!Errno.meansUnsupported(e.errno())) {
                throw e;
            }
            return createAndUnlink(folder);
        }
    }

    /** For file systems that lack O_TMPFILE, such as NFS. The file has a name only for a moment, while it is empty. */
    private static OpenFile createAndUnlink(Path folder) throws StoreException {
        Path path = folder.resolve(".nvmeof-" + UUID.randomUUID());
        OpenFile file = OpenFile.open(path, OpenFile.O_RDWR | OpenFile.O_CREAT | OpenFile.O_EXCL);
        try {
            Files.delete(path);
            return file;
        } catch (IOException e) {
            file.close();
            throw StoreException.of(Text.reason(e));
        }
    }
}
