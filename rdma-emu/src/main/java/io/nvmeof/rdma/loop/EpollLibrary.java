package io.nvmeof.rdma.loop;

import io.netty.channel.IoHandlerFactory;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Objects;
import java.util.stream.Stream;

/** Netty's native library. It is unpacked to a file for a moment, which a folder mounted {@code noexec} cannot load. */
final class EpollLibrary {
    private static final String FOLDER_PROPERTY = "io.netty.native.workdir";

    static {
        if (System.getProperty(FOLDER_PROPERTY) == null) {
            Stream.of(
                            System.getProperty("java.io.tmpdir"),
                            System.getenv("XDG_RUNTIME_DIR"),
                            "/dev/shm",
                            "/var/tmp",
                            System.getProperty("user.home"),
                            System.getProperty("user.dir"))
                    .filter(Objects::nonNull)
                    .filter(EpollLibrary::canHoldCode)
                    .findFirst()
                    .ifPresent(folder -> System.setProperty(FOLDER_PROPERTY, folder));
        }
    }

    private EpollLibrary() {}

    static IoHandlerFactory load() {
        if (!Epoll.isAvailable()) {
            throw new UncheckedIOException(new IOException(
                    "cannot load Netty's native library, which needs Linux on x86-64 or ARM64 and a writable folder"
                            + " that is not mounted noexec; name one with the JVM option -D" + FOLDER_PROPERTY
                            + "=FOLDER",
                    Epoll.unavailabilityCause()));
        }
        return EpollIoHandler.newFactory();
    }

    private static boolean canHoldCode(String folder) {
        try {
            File trial = File.createTempFile("nvmeof", null, new File(folder));
            boolean executable = trial.setExecutable(true) && trial.canExecute();
            Files.delete(trial.toPath());
            return executable;
        } catch (IOException _) {
            return false;
        }
    }
}
