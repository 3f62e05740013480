package io.nvmeof.target.app.cli.initiator;

import io.nvmeof.block.Images;
import io.nvmeof.block.identity.Sidecars;
import io.nvmeof.block.system.DurableFiles;
import io.nvmeof.target.app.cli.shared.SizeConverter;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.host.Namespace;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "copy-out",
        description = "Copy a namespace into a sparse file, which appears only once it is whole.",
        abbreviateSynopsis = true,
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class CopyOutCommand implements Callable<Integer> {
    @Parameters(index = "1", paramLabel = "FILE", description = "The file to make.")
    Path file;

    @Option(
            names = "--length",
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "How much to copy, from --offset on. Default: all.")
    @Nullable
    Long lengthBytes;

    @Option(names = "--force", description = "Replace the file if it exists.")
    boolean force;

    @Mixin
    NamespaceMixin disk;

    @Mixin
    HostMixin host;

    @Override
    public Integer call() throws IOException {
        HostOptions options = disk.options(host);
        Path destination = destination();
        boolean replaces = Files.exists(destination);
        Path partial = createPartial(destination);
        try (Closeable _ = Images.lockForReplacing(destination)) {
            long copiedBytes = copyTo(partial, options);
            moveIntoPlace(partial, destination, replaces);
            PrintWriter out = host.out();
            out.println("copied " + copiedBytes + " bytes to " + file);
            out.flush();
        } finally {
            Files.deleteIfExists(partial);
        }
        return ExitCode.OK;
    }

    private Path destination() throws IOException {
        if (!Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            return file;
        }
        if (!Files.isRegularFile(file)) {
            throw new IOException(file + " is not a regular file; name a new file");
        }
        if (Sidecars.isSidecar(file)) {
            throw new IOException(file + " belongs to an image; name another file");
        }
        if (!force) {
            throw new IOException(file + " exists; --force replaces it");
        }
        return file.toRealPath();
    }

    /** A new file is private, and one that replaces another is as readable as that one was. */
    private Path createPartial(Path destination) throws IOException {
        Path partial = destination.resolveSibling(".nvmeof-" + UUID.randomUUID() + ".partial");
        try {
            Files.createFile(partial, PosixFilePermissions.asFileAttribute(DurableFiles.OWNER_ONLY));
        } catch (NoSuchFileException e) {
            throw new IOException("the folder of " + file + " does not exist", e);
        } catch (AccessDeniedException e) {
            throw new IOException("no permission to make a file in the folder of " + file, e);
        }
        partial.toFile().deleteOnExit();
        if (Files.exists(destination)) {
            Files.setPosixFilePermissions(partial, Files.getPosixFilePermissions(destination));
        }
        return partial;
    }

    private long copyTo(Path partial, HostOptions options) throws IOException {
        try (FileChannel sink = FileChannel.open(partial, StandardOpenOption.WRITE);
                Initiator initiator = host.openInitiator()) {
            Namespace namespace = disk.choose(host.connect(initiator, disk.nqn, options));
            long length =
                    lengthBytes == null ? Math.max(0, namespace.info().sizeBytes() - disk.offsetBytes) : lengthBytes;
            PrintWriter err = host.err();
            ChunkedRange range = new ChunkedRange(namespace, disk.offsetBytes, length, err);
            range.forEach("copying", chunk -> {
                namespace.read(chunk.lba(), chunk.blocks());
                if (!range.isAllZeroes(chunk)) {
                    write(sink, chunk.bytes().asByteBuffer(), chunk.position());
                }
            });
            if (sink.size() < length) {
                write(sink, ByteBuffer.allocate(1), length - 1);
            }
            sink.force(true);
            return length;
        }
    }

    private void write(FileChannel sink, ByteBuffer bytes, long position) throws IOException {
        try {
            while (bytes.hasRemaining()) {
                sink.write(bytes, position + bytes.position());
            }
        } catch (IOException e) {
            throw new IOException("cannot write " + file + ": " + e.getMessage(), e);
        }
    }

    private void moveIntoPlace(Path partial, Path destination, boolean replaces) throws IOException {
        try {
            if (replaces) {
                Files.move(partial, destination, StandardCopyOption.ATOMIC_MOVE);
            } else {
                Files.move(partial, destination);
            }
        } catch (FileAlreadyExistsException e) {
            throw new IOException(file + " appeared during the copy, and is left as it is", e);
        }
    }
}
