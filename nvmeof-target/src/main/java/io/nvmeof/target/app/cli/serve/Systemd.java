package io.nvmeof.target.app.cli.serve;

import io.netty.channel.epoll.Epoll;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** What a service of {@code Type=notify} tells systemd. It takes a Unix datagram socket, which the JDK lacks. */
final class Systemd {
    static final String SOCKET_VARIABLE = "NOTIFY_SOCKET";

    private static final byte[] READY = "READY=1\n".getBytes(StandardCharsets.US_ASCII);

    private Systemd() {}

    /** Says that hosts can connect. A socket whose name starts with {@code @} is in the abstract namespace. */
    static void notifyReady(String socketName) throws IOException {
        Epoll.ensureAvailability();
        Socket socket = Socket.newSocketDomainDgram();
        try {
            socket.connect(new DomainSocketAddress(socketName.replaceFirst("^@", "\0")));
            ByteBuffer message = ByteBuffer.allocateDirect(READY.length).put(READY);
            if (socket.write(message, 0, READY.length) == 0) {
                throw new IOException("its queue is full");
            }
        } finally {
            socket.close();
        }
    }
}
