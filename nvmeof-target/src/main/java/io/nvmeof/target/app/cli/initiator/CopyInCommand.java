package io.nvmeof.target.app.cli.initiator;

import io.nvmeof.target.app.cli.shared.Subcommand;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Namespace;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "copy-in",
        description = "Copy a file into a namespace, and flush it. The bytes around it stay as they are.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class CopyInCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "FILE", description = "The file to read.")
    Path file;

    @Option(names = "--force", description = "Overwrite data. Without this, the destination must read as zeroes.")
    boolean force;

    @Mixin
    NamespaceMixin disk;

    @Override
    protected void run() throws IOException {
        HostOptions options = disk.options();
        checkSource();
        try (FileChannel source = FileChannel.open(file)) {
            String report = disk.use(options, (_, namespace) -> copy(source, namespace));
            out().println(report);
        }
    }

    private String copy(FileChannel source, Namespace namespace) throws IOException {
        if (namespace.info().isReadOnly()) {
            throw new IOException(NamespaceMixin.nameOf(namespace) + " is read-only");
        }
        long lengthBytes = source.size();
        Copier copier = new Copier(namespace, disk.offsetBytes, lengthBytes, err());
        if (!force) {
            copier.requireBlank();
        }
        copier.copyFrom(source, file);
        return "copied " + lengthBytes + " bytes into " + NamespaceMixin.nameOf(namespace);
    }

    private void checkSource() throws IOException {
        if (!Files.exists(file)) {
            throw new IOException(file + " does not exist");
        }
        if (!Files.isRegularFile(file)) {
            throw new IOException(file + " is not a regular file, so its length is unknown");
        }
        if (!Files.isReadable(file)) {
            throw new IOException("no permission to read " + file);
        }
    }
}
