package io.nvmeof.target.app.cli.serve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.netty.channel.epoll.Epoll;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SystemdTest {
    @TempDir
    Path folder;

    @Test
    void readinessReachesASocketInTheFileSystem() throws IOException {
        String path = folder.resolve("notify").toString();
        assertThat(received(path, path)).isEqualTo("READY=1\n");
    }

    @Test
    void readinessReachesAnAbstractSocket() throws IOException {
        String name = UUID.randomUUID().toString();
        assertThat(received("\0" + name, "@" + name)).isEqualTo("READY=1\n");
    }

    @Test
    void aMissingSocketIsAnIoException() {
        assertThatIOException()
                .isThrownBy(() -> Systemd.notifyReady(folder.resolve("missing").toString()));
    }

    private static String received(String address, String socketName) throws IOException {
        Epoll.ensureAvailability();
        Socket manager = Socket.newSocketDomainDgram();
        try {
            manager.bind(new DomainSocketAddress(address));
            Systemd.notifyReady(socketName);
            ByteBuffer message = ByteBuffer.allocateDirect(64);
            message.limit(manager.read(message, 0, message.capacity()));
            return StandardCharsets.US_ASCII.decode(message).toString();
        } finally {
            manager.close();
        }
    }
}
