package io.nvmeof.rdma.link.udp;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Shard;
import io.nvmeof.rdma.link.base.BaseLink;
import io.nvmeof.rdma.link.socket.SocketDrops;
import io.nvmeof.rdma.link.socket.SocketWatch;
import io.nvmeof.rdma.loop.Reactor;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * RoCEv2 on UDP port 4791 of one IPv4 or IPv6 address, without privileges. A wildcard address serves every address of
 * its own family. Until it is started, a link may be closed from any thread. Closing its reactor closes a started link.
 */
public final class UdpLink extends BaseLink {
    private static final Logger LOG = LoggerFactory.getLogger(UdpLink.class);
    /** What plain Ethernet carries. */
    private static final PathMtu UNKNOWN_ROUTE_MTU = PathMtu.MTU_1024;

    private final Reactor reactor;
    private final LocalAddress local;
    private final UdpSocket socket;
    /** One for each shard, or none if this link is the only one. */
    private final List<StrayQueue> strays;

    private final FrameHandler dispatcher = this::dispatch;
    private final Receiver receiver;
    private final SocketDrops drops;
    private final SocketWatch watch;
    private final Sender sender;
    private int delivered;
    private boolean closed;

    private UdpLink(
            Reactor reactor,
            LocalAddress local,
            UdpSocket socket,
            UdpOptions options,
            Shard shard,
            List<StrayQueue> strays,
            AtomicBoolean warnedOfDrops)
            throws IOException {
        // The window is what this end's receive buffer holds. A peer's is taken to be alike.
        super(local.address(), socket.receiveCapacityBytes(), shard);
        this.reactor = reactor;
        this.local = local;
        this.socket = socket;
        this.strays = strays;
        receiver = new Receiver(socket, local, counters);
        drops = new SocketDrops(reactor, socket, options.socketBufferBytes(), warnedOfDrops, counters);
        watch = new SocketWatch(socket.fd(), () -> receiver.setReadable(true), this::onWritable, this::close);
        boolean segmented = options.offload() && socket.knowsSegmentation();
        if (options.offload() && !segmented && shard.index() == 0) {
            LOG.warn("this kernel has no UDP segmentation offload; sending on {} is slower", local.address());
        }
        sender = new Sender(reactor, local, counters, socket, segmented, watch::watchWritable);
    }

    /**
     * Takes the port. Any thread may call this.
     *
     * @throws BindException if the port is in use
     * @throws IOException for any other reason, such as an address that is not local
     */
    public static UdpLink open(Reactor reactor, InetAddress address, UdpOptions options) throws IOException {
        return openShared(List.of(reactor), address, options).getFirst();
    }

    /** Like {@link #open}, but returns one link for each reactor, in their order, each with its own {@link Shard}. */
    public static List<UdpLink> openShared(List<Reactor> reactors, InetAddress address, UdpOptions options)
            throws IOException {
        int count = reactors.size();
        if (count == 0) {
            throw new IllegalArgumentException("a link needs a reactor");
        }
        LocalAddress local = new LocalAddress(address);
        List<StrayQueue> strays =
                count == 1 ? List.of() : reactors.stream().map(StrayQueue::new).toList();
        List<UdpSocket> sockets = RocePort.bind(local, options, count);
        try {
            if (count > 1) {
                steer(sockets);
            }
            List<UdpLink> links = new ArrayList<>();
            AtomicBoolean warnedOfDrops = new AtomicBoolean();
            for (int index = 0; index < count; index++) {
                Shard shard = new Shard(index, count);
                links.add(new UdpLink(
                        reactors.get(index), local, sockets.get(index), options, shard, strays, warnedOfDrops));
            }
            return List.copyOf(links);
        } catch (IOException | RuntimeException | Error failure) {
            sockets.forEach(UdpSocket::close);
            throw failure;
        }
    }

    @Override
    public PathMtu pathMtu(Gid remote) {
        try {
            return PathMtu.fitting(UdpSocket.routeMtu(local, remote));
        } catch (IOException failure) {
            LOG.debug("the MTU towards {} is unknown: {}", remote, failure.getMessage());
            return UNKNOWN_ROUTE_MTU;
        }
    }

    @Override
    public boolean batchesRuns() {
        return sender.isSegmenting();
    }

    @Override
    public void start(FrameHandler frameHandler) {
        checkInLoop();
        if (isStarted() || closed) {
            throw new IllegalStateException("a link can be started once, before it is closed");
        }
        super.start(frameHandler);
        watch.register(reactor);
    }

    @Override
    public int poll(long nowNs) {
        if (!isStarted() || closed) {
            return 0;
        }
        delivered = 0;
        if (!strays.isEmpty()) {
            // Strays come first: they are probably older than what waits in the socket.
            strays.get(shard().index()).poll(dispatcher, nowNs);
        }
        if (receiver.poll(dispatcher, nowNs)) {
            drops.onInput();
        }
        if (receiver.isEager(nowNs)) {
            reactor.postponeEvents();
        }
        return delivered;
    }

    @Override
    public @Nullable Frame claim(int trafficClass) {
        return closed ? null : sender.claim(trafficClass);
    }

    @Override
    public void send(Frame frame, long nowNs) {
        sender.send(frame);
    }

    /** Like {@link #send}, with a wrong ICRC. */
    public void sendDamaged(Frame frame) {
        sender.sendDamaged(frame);
    }

    @Override
    public void flush(long nowNs) {
        if (!closed) {
            sender.flush();
        }
    }

    /** Frees the port at once. Packets that have not been flushed, or that wait for room, are lost. */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        if (isStarted()) {
            checkInLoop();
        }
        closed = true;
        receiver.setReadable(false);
        drops.close();
        sender.close();
        watch.cancel();
        socket.close();
    }

    private static void steer(List<UdpSocket> sockets) {
        try {
            Steering.attach(sockets.getFirst(), sockets.size());
        } catch (IOException failure) {
            LOG.warn("{}; reactors will pass packets to each other, which is slower", failure.getMessage());
        }
    }

    private void dispatch(Frame frame, long nowNs) {
        if (closed) {
            return;
        }
        int owner = strays.isEmpty() ? shard().index() : Steering.owner(shard(), frame.header());
        if (owner == shard().index()) {
            delivered++;
            handler.onFrame(frame, nowNs);
        } else if (!strays.get(owner).offer(frame)) {
            counters.increment(Counter.DROP_OVERFLOW);
        }
    }

    private void onWritable() {
        sender.onWritable();
    }

    private void checkInLoop() {
        if (!reactor.inLoop()) {
            throw new IllegalStateException("a link is started, and then closed, on its reactor's thread");
        }
    }
}
