package io.nvmeof.target.host;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.epoll.EpollSocketChannel;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.loop.Timer;
import io.nvmeof.target.protocol.tcp.PduWriter;
import io.nvmeof.target.protocol.tcp.SocketErrors;
import io.nvmeof.target.spec.Endpoint;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;

/** The socket of one NVMe/TCP queue, from connecting to closing. {@link TcpProtocol} speaks on it. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports what matters to the handler.
final class TcpLink extends ChannelInboundHandlerAdapter implements QueueLink {
    private static final int MIN_READ_BYTES = 8 * 1024;
    private static final int MAX_READ_BYTES = 256 * 1024;

    /** Unsent bytes, beyond twice the outstanding data, that only a target which answers without reading can cause. */
    private static final long UNSENT_SLACK_BYTES = 4 << 20;

    private final Loop loop;
    private final TcpConnector connector;
    private final Channel channel;
    private final Listener listener;
    private final PduWriter writer;
    private final TcpProtocol protocol;
    private Timer openTimer = Timer.NONE;
    private boolean flushDue;
    private boolean closed;

    private TcpLink(Loop loop, TcpConnector connector, Channel channel, Spec spec, Listener listener) {
        this.loop = loop;
        this.connector = connector;
        this.channel = channel;
        this.listener = listener;
        writer = new PduWriter(channel);
        protocol = new TcpProtocol(spec, listener, writer);
    }

    static TcpLink connect(Reactor reactor, TcpConnector connector, Spec spec, Listener listener) throws IOException {
        EpollSocketChannel channel;
        try {
            channel = new EpollSocketChannel();
        } catch (ChannelException e) {
            throw new IOException(describe(e), e);
        }
        channel.config()
                .setTcpNoDelay(true)
                .setConnectTimeoutMillis(0)
                .setAllocator(PooledByteBufAllocator.DEFAULT)
                .setRecvByteBufAllocator(
                        new AdaptiveRecvByteBufAllocator(MIN_READ_BYTES, MIN_READ_BYTES, MAX_READ_BYTES));
        TcpLink link = new TcpLink(reactor, connector, channel, spec, listener);
        channel.pipeline().addLast(link);
        EventLoop eventLoop = reactor.eventLoop();
        eventLoop.register(channel);
        link.start(spec);
        return link;
    }

    @Override
    public void send(int slot, Command command) {
        protocol.send(slot, command);
        flushThisTurn();
    }

    @Override
    public String mtuHint(Command stuck, boolean timedOut) {
        return timedOut && protocol.isFirstLongTransfer(stuck)
                ? "; nothing that long has got through yet, so the path may drop frames that the local MTU allows"
                : "";
    }

    @Override
    public void close() {
        closed = true;
        openTimer.cancel();
        protocol.stop();
        writer.flush();
        channel.close();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf input = (ByteBuf) message;
        try {
            protocol.receive(input);
        } finally {
            input.release();
        }
        flushThisTurn();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        loseSoon("the target closed the connection");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        loseSoon(describe(cause));
    }

    void flush() {
        flushDue = false;
        writer.flush();
        if (!closed && channel.isActive() && unsentBytes() > 2 * protocol.outstandingBytes() + UNSENT_SLACK_BYTES) {
            listener.onLost("the target answers commands that it has not read");
        }
    }

    private long unsentBytes() {
        return channel.isWritable() ? 0 : channel.bytesBeforeWritable();
    }

    private void start(Spec spec) {
        long timeoutNs = spec.options().connectTimeout.toNanos();
        openTimer = loop.scheduleTimeout(timeoutNs, () -> {
            if (!protocol.isOpen()) {
                String silence = channel.isActive() ? "it accepted, but gave no NVMe/TCP answer" : "no answer";
                listener.onLost(silence + " within " + Descriptions.seconds(timeoutNs));
            }
        });
        Endpoint endpoint = spec.endpoint();
        channel.connect(new InetSocketAddress(endpoint.address(), endpoint.port()))
                .addListener(attempt -> {
                    if (attempt.isSuccess()) {
                        protocol.start();
                        flushThisTurn();
                    } else {
                        loseSoon(describe(attempt.cause()));
                    }
                });
    }

    private void flushThisTurn() {
        if (!flushDue && writer.hasPending()) {
            flushDue = true;
            connector.flushThisTurn(this);
        }
    }

    /** Netty may report from within a connect or a write, where the listener must not be called. */
    private void loseSoon(String cause) {
        if (!closed) {
            loop.execute(() -> listener.onLost(cause));
        }
    }

    /** The cause has no address in its message, unlike what Netty wraps it in. */
    private static String describe(Throwable failure) {
        Throwable root = failure.getCause() == null ? failure : failure.getCause();
        if (root instanceof NoRouteToHostException) {
            return "no route to that address";
        }
        String words = SocketErrors.systemWords(Runner.message(root));
        return root instanceof ConnectException && words.contains("refused")
                ? "connection refused; is a target listening there?"
                : words;
    }
}
