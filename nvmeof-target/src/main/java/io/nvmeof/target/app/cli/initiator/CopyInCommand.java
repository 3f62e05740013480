package io.nvmeof.target.app.cli.initiator;

import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.host.Namespace;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "copy-in",
        description = "Copy a file into a namespace, and flush it. The bytes around it stay as they are.",
        abbreviateSynopsis = true,
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class CopyInCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "FILE", description = "The file to read.")
    Path file;

    @Option(names = "--force", description = "Overwrite data. Without this, the destination must read as zeroes.")
    boolean force;

    @Mixin
    NamespaceMixin disk;

    @Mixin
    HostMixin host;

    @Override
    public Integer call() throws IOException {
        HostOptions options = disk.options(host);
        checkSource();
        try (FileChannel source = FileChannel.open(file);
                Initiator initiator = host.openInitiator()) {
            Namespace namespace = disk.choose(host.connect(initiator, disk.nqn, options));
            if (namespace.info().isReadOnly()) {
                throw new IOException("namespace " + namespace.id() + " is read-only");
            }
            long lengthBytes = source.size();
            PrintWriter err = host.err();
            ChunkedRange range = new ChunkedRange(namespace, disk.offsetBytes, lengthBytes, err);
            if (!force) {
                range.forEach("checking", chunk -> checkBlank(namespace, range, chunk));
            }
            range.forEach("copying", chunk -> copy(source, namespace, chunk));
            namespace.flush();
            PrintWriter out = host.out();
            out.println("copied " + lengthBytes + " bytes into namespace " + namespace.id());
            out.flush();
        }
        return ExitCode.OK;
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

    private static void checkBlank(Namespace namespace, ChunkedRange range, ChunkedRange.Chunk chunk)
            throws IOException {
        namespace.read(chunk.lba(), chunk.blocks());
        if (!range.isAllZeroes(chunk)) {
            throw new IOException(
                    "namespace " + namespace.id() + " holds data where the file would go; --force overwrites it");
        }
    }

    private void copy(FileChannel source, Namespace namespace, ChunkedRange.Chunk chunk) throws IOException {
        if (chunk.hasPartialBlock()) {
            namespace.read(chunk.lba(), chunk.blocks());
        }
        ByteBuffer bytes = chunk.bytes().asByteBuffer();
        while (bytes.hasRemaining()) {
            if (source.read(bytes, chunk.position() + bytes.position()) < 0) {
                throw new IOException(file + " shrank while it was copied; the namespace holds only part of it");
            }
        }
        namespace.write(chunk.lba(), chunk.blocks());
    }
}
