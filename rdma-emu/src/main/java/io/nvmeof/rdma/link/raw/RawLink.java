package io.nvmeof.rdma.link.raw;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.EthernetPort;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.MacAddress;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Shard;
import io.nvmeof.rdma.link.base.BaseLink;
import io.nvmeof.rdma.link.socket.Messages;
import io.nvmeof.rdma.link.socket.NativeSocket;
import io.nvmeof.rdma.link.socket.SocketDrops;
import io.nvmeof.rdma.link.socket.SocketOption;
import io.nvmeof.rdma.link.socket.SocketWatch;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.loop.Timer;
import io.nvmeof.rdma.wire.Ethernet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * RoCEv1 on one Ethernet interface, with priority flow control. It needs CAP_NET_RAW. Its address and its peers' are
 * the GIDs of {@link MacAddress}es. Until it is started, it may be closed from any thread.
 */
public final class RawLink extends BaseLink {
    private static final int FRAMES_PER_POLL = 64;
    private static final int PAUSES_PER_POLL = 8;

    private final Frame incoming = new Frame();
    private final Frame outgoing = new Frame();
    private final UnsafeBuffer pauseFrame = new UnsafeBuffer();
    private final Messages pauseMessage = new Messages(1, 1, 0, 0);
    private final Reactor reactor;
    private final EthernetInterface ethernet;
    private final PacketSocket dataSocket;
    /** Pause frames have a socket of their own, so that they never queue behind the data that they are about. */
    private final PacketSocket pauseSocket;

    private final FrameCodec codec;
    private final FlowControl flowControl;
    private final ReceiveBatch data;
    private final ReceiveBatch pauses;
    private final TransmitBatch unsent;
    private final SocketDrops drops;
    private final SocketWatch dataWatch;
    private final SocketWatch pauseWatch;
    private int prioritiesInUse;
    private Timer resumeTimer = Timer.NONE;
    private long resumeTimerNs = Task.NEVER;
    private boolean blocked;
    private boolean closed;

    private RawLink(
            Reactor reactor,
            EthernetPort port,
            EthernetInterface ethernet,
            PacketSocket dataSocket,
            PacketSocket pauseSocket,
            int askedBufferBytes)
            throws IOException {
        // Pausing alone would not do without a window, since a reactor that is not running sends no pause frames.
        super(ethernet.address().gid(), dataSocket.receiveCapacityBytes(), Shard.WHOLE);
        this.reactor = reactor;
        this.ethernet = ethernet;
        this.dataSocket = dataSocket;
        this.pauseSocket = pauseSocket;
        MacAddress mac = ethernet.address();
        codec = new FrameCodec(mac, port.vlan());
        int bufferBytes = dataSocket.get(SocketOption.SO_RCVBUF);
        flowControl = new FlowControl(mac, ethernet.megabitsPerSecond(), bufferBytes, counters, this::sendPause);
        data = new ReceiveBatch(dataSocket, FRAMES_PER_POLL, FrameCodec.MAX_FRAME_BYTES);
        pauses = new ReceiveBatch(pauseSocket, PAUSES_PER_POLL, Ethernet.MIN_FRAME_WITHOUT_FCS_BYTES);
        unsent = new TransmitBatch(dataSocket, codec, counters);
        drops = new SocketDrops(reactor, dataSocket, askedBufferBytes, new AtomicBoolean(), counters);
        dataWatch = new SocketWatch(dataSocket.fd(), data::onReadable, this::onWritable, this::close);
        pauseWatch = new SocketWatch(pauseSocket.fd(), pauses::onReadable, () -> {}, this::close);
        pauseMessage.useVectors(0, 0, 1);
        dataSocket.hearRoce(ethernet.index(), mac, port.vlan().orElse(0));
        pauseSocket.hearPauses(ethernet.index());
    }

    /**
     * Takes the port. Any thread may call this.
     *
     * @param socketBufferBytes the send and receive buffer to ask for, which also sets when pause frames are sent
     * @throws java.net.BindException if another link has the port
     * @throws IOException with a message for the user, for any other reason
     */
    public static RawLink open(Reactor reactor, EthernetPort port, int socketBufferBytes) throws IOException {
        List<NativeSocket> opened = new ArrayList<>();
        try {
            EthernetInterface ethernet = new EthernetInterface(port);
            opened.add(ethernet);
            PacketSocket dataSocket = new PacketSocket(port.interfaceName());
            opened.add(dataSocket);
            PacketSocket pauseSocket = new PacketSocket(port.interfaceName());
            opened.add(pauseSocket);
            ethernet.claim();
            dataSocket.set(SocketOption.SO_SNDBUF, socketBufferBytes);
            dataSocket.set(SocketOption.SO_RCVBUF, socketBufferBytes);
            return new RawLink(reactor, port, ethernet, dataSocket, pauseSocket, socketBufferBytes);
        } catch (IOException | RuntimeException | Error failure) {
            opened.forEach(NativeSocket::close);
            throw failure;
        }
    }

    @Override
    public PathMtu pathMtu(Gid remote) {
        try {
            return PathMtu.fitting(ethernet.mtuBytes());
        } catch (IOException interfaceIsGone) {
            return PathMtu.MTU_1024;
        }
    }

    @Override
    public void start(FrameHandler frameHandler) {
        if (!reactor.inLoop() || isStarted() || closed) {
            throw new IllegalStateException("a link can be started once, on its reactor's thread, before it is closed");
        }
        super.start(frameHandler);
        dataWatch.register(reactor);
        pauseWatch.register(reactor);
    }

    @Override
    public int poll(long nowNs) {
        if (!isStarted() || closed) {
            return 0;
        }
        obeyPauses(nowNs);
        if (!data.isReadable()) {
            return 0;
        }
        flowControl.onBacklog(dataSocket.backlogBytes(), prioritiesInUse, nowNs);
        drops.onInput();
        int received = receive(nowNs);
        if (!closed && flowControl.hasStoppedNeighbour()) {
            flowControl.onBacklog(data.isReadable() ? dataSocket.backlogBytes() : 0, prioritiesInUse, nowNs);
        }
        return received;
    }

    @Override
    public @Nullable Frame claim(int trafficClass) {
        if (unsent.isFull()) {
            transmit();
        }
        return closed || blocked || flowControl.isPaused(codec.priorityOf(trafficClass)) ? null : outgoing;
    }

    @Override
    public void send(Frame frame, long nowNs) {
        unsent.add(frame);
    }

    @Override
    public void flush(long nowNs) {
        transmit();
    }

    /** Frees the port at once. Frames that have not been flushed, or that wait for room, are lost. */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        if (isStarted() && !reactor.inLoop()) {
            throw new IllegalStateException("a started link is closed on its reactor's thread");
        }
        closed = true;
        flowControl.release();
        resumeTimer.cancel();
        drops.close();
        dataWatch.cancel();
        pauseWatch.cancel();
        dataSocket.close();
        pauseSocket.close();
        ethernet.close();
    }

    private int receive(long nowNs) {
        int count = data.read();
        int priorities = 0;
        for (int slot = 0; slot < count && !closed; slot++) {
            priorities |= 1 << data.priority(slot);
            Counter drop = codec.decode(incoming, data.memory(), data.offset(slot), data.length(slot));
            if (drop == null) {
                handler.onFrame(incoming, nowNs);
            } else {
                counters.increment(drop);
            }
        }
        if (count > 0) {
            prioritiesInUse = priorities;
        }
        return count;
    }

    private void obeyPauses(long nowNs) {
        int count = pauses.read();
        for (int slot = 0; slot < count; slot++) {
            pauseFrame.wrap(pauses.memory().address() + pauses.offset(slot), pauses.length(slot));
            flowControl.onFrame(pauseFrame, nowNs);
        }
        long resumeNs = flowControl.expire(nowNs);
        if (resumeNs < resumeTimerNs) {
            resumeTimer.cancel();
            resumeTimerNs = resumeNs;
            resumeTimer = reactor.schedule(resumeNs - nowNs, this::onResumeTimer);
        }
    }

    private void onResumeTimer() {
        resumeTimerNs = Task.NEVER;
        reactor.wakeup();
    }

    private boolean sendPause(DirectBuffer frame) {
        pauseMessage.setVector(0, frame.addressOffset(), frame.capacity());
        return pauseSocket.send(pauseMessage.address(0), 1) == 1;
    }

    private void transmit() {
        if (!closed && !blocked) {
            blocked = !unsent.transmit();
            dataWatch.watchWritable(blocked);
        }
    }

    private void onWritable() {
        blocked = false;
        transmit();
        reactor.wakeup();
    }
}
