package io.nvmeof.target.app.cli.initiator;

import static java.util.Objects.requireNonNullElse;

import io.nvmeof.block.Images;
import io.nvmeof.block.identity.Sidecars;
import io.nvmeof.block.system.DurableFiles;
import io.nvmeof.block.system.Text;
import io.nvmeof.target.app.cli.shared.Converters;
import io.nvmeof.target.app.cli.shared.Subcommand;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Namespace;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "copy-out", description = "Copy a namespace into a sparse file, which appears only once it is whole.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class CopyOutCommand extends Subcommand {
    @Parameters(index = "1", paramLabel = "FILE", description = "The file to make.")
    Path file;

    @Option(
            names = "--length",
            paramLabel = "SIZE",
            converter = Converters.Size.class,
            description = "How much to copy, from --offset on. Default: all.")
    private @Nullable Long lengthBytes;

    @Option(names = "--force", description = "Replace the file if it exists.")
    boolean force;

    @Mixin
    NamespaceMixin disk;

    @Override
    protected void run() throws IOException {
        HostOptions options = disk.options();
        Path destination = destination();
        boolean replaces = Files.exists(destination);
        Path partial = createPartial(destination);
        try (Closeable _ = Images.lockForReplacing(destination)) {
            long copiedBytes = disk.use(options, (_, namespace) -> copy(namespace, partial));
            moveIntoPlace(partial, destination, replaces);
            out().println("copied " + copiedBytes + " bytes to " + file);
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    private Path destination() throws IOException {
        if (Sidecars.isSidecar(Files.exists(file) ? file.toRealPath() : file)) {
            throw new IOException(file + " belongs to an image; name another file");
        }
        if (!Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            return file;
        }
        if (!Files.isRegularFile(file)) {
            throw new IOException(file + " is not a regular file; name a new file");
        }
        if (!force) {
            throw new IOException(file + " exists; --force replaces it");
        }
        return file.toRealPath();
    }

    /** A new file is private, and one that replaces another is as readable as that one was. */
    private Path createPartial(Path destination) throws IOException {
        Path partial = DurableFiles.draftOf(destination);
        try {
            Files.createFile(partial, PosixFilePermissions.asFileAttribute(DurableFiles.OWNER_ONLY));
        } catch (IOException failure) {
            throw new IOException("cannot write " + file + ": " + Text.reason(failure), failure);
        }
        partial.toFile().deleteOnExit();
        if (Files.exists(destination)) {
            Files.setPosixFilePermissions(partial, Files.getPosixFilePermissions(destination));
        }
        return partial;
    }

    private long copy(Namespace namespace, Path partial) throws IOException {
        long length =
                requireNonNullElse(lengthBytes, Math.max(0, namespace.info().sizeBytes() - disk.offsetBytes));
        try (FileChannel sink = FileChannel.open(partial, StandardOpenOption.WRITE)) {
            new Copier(namespace, disk.offsetBytes, length, err()).copyTo(sink, file);
        }
        return length;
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
