package io.nvmeof.target.lab.peer;

import io.nvmeof.rdma.Gid;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;

/** Control messages on a TCP connection, which is perftest's default. A thread of its own does the waiting. */
final class TcpControl implements Control {
    private final Session session;
    private final Socket socket;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().daemon().name("nvmeof-perftest").factory());
    private Runnable onPeerLeft;

    private TcpControl(Session session, Socket socket) {
        this.session = session;
        this.socket = socket;
        onPeerLeft = () -> {
            throw Session.failure(session.peer() + " left before the test had ended");
        };
        session.onEnd(() -> {
            close(socket);
            thread.shutdown();
        });
    }

    /** Hands over the first connection, and returns what stops the listening. */
    static Runnable listen(Session session, InetAddress address, Consumer<Control> then) {
        ServerSocket listener = bind(address, session.options().port());
        Thread.ofPlatform().daemon().name("nvmeof-perftest-accept").start(() -> {
            try (listener) {
                Socket socket = listener.accept();
                session.loop().execute(() -> session.run(() -> then.accept(new TcpControl(session, socket))));
            } catch (IOException _) {
                // Closing the listener ends the wait in this way too.
            }
        });
        return () -> close(listener);
    }

    static void connect(Session session, InetAddress server, Consumer<Control> then) {
        TcpControl control = new TcpControl(session, new Socket());
        int port = session.options().port();
        control.thread.execute(() -> {
            try {
                control.socket.connect(new InetSocketAddress(server, port));
                control.onLoop(() -> then.accept(control));
            } catch (IOException failure) {
                control.onLoop(() -> {
                    throw Session.failure("cannot connect to TCP port " + port + " of " + Gid.of(server) + " ("
                            + failure.getMessage() + "); start "
                            + session.options().tool()
                            + " there first, and give -R if it has -R");
                });
            }
        });
    }

    @Override
    public Gid local() {
        Gid device = session.manager().device().address();
        return device.toInetAddress().isAnyLocalAddress() ? Gid.of(socket.getLocalAddress()) : device;
    }

    @Override
    public Gid remote() {
        return Gid.of(socket.getInetAddress());
    }

    @Override
    public boolean isText() {
        return true;
    }

    @Override
    public void send(ByteBuffer message) {
        byte[] bytes = new byte[message.limit()];
        message.get(0, bytes);
        thread.execute(() -> {
            try {
                socket.getOutputStream().write(bytes);
            } catch (IOException _) {
                onLoop(() -> onPeerLeft.run());
            }
        });
    }

    @Override
    public void receive(int bytes, Consumer<ByteBuffer> then) {
        thread.execute(() -> {
            byte[] message = read(bytes);
            onLoop(() -> {
                session.notePeerHeard();
                if (message.length == bytes) {
                    then.accept(ByteBuffer.wrap(message));
                } else {
                    onPeerLeft.run();
                }
            });
        });
    }

    @Override
    public void onPeerLeft(Runnable handler) {
        onPeerLeft = handler;
    }

    /** Fewer bytes if the connection ends. */
    private byte[] read(int bytes) {
        try {
            return socket.getInputStream().readNBytes(bytes);
        } catch (IOException _) {
            return new byte[0];
        }
    }

    private void onLoop(Runnable step) {
        try {
            session.loop().execute(() -> session.run(step));
        } catch (RejectedExecutionException _) {
            // The test has ended, and its loop with it.
        }
    }

    private static ServerSocket bind(InetAddress address, int port) {
        try {
            return new ServerSocket(port, 1, address);
        } catch (IOException failure) {
            throw Session.failure("cannot listen on TCP port " + port + " of " + Gid.of(address) + " ("
                    + failure.getMessage() + "); choose another --port, or use only rdma_cm with -R");
        }
    }

    private static void close(Closeable socket) {
        try {
            socket.close();
        } catch (IOException _) {
            // Nothing more is wanted of it.
        }
    }
}
