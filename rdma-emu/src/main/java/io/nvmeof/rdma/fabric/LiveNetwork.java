package io.nvmeof.rdma.fabric;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Direction;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.cable.DropCause;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.link.tap.PacketTap;
import io.nvmeof.rdma.link.tap.Tappable;
import io.nvmeof.rdma.loop.Agenda;
import io.nvmeof.rdma.loop.Loop;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a {@link Fabric} on a loop's real clock, slowed by a whole factor, between real links and their device. Rates
 * are divided by that factor and delays multiplied, so queues and thresholds stay as they are. It belongs to that loop.
 */
public final class LiveNetwork {
    private static final Logger LOG = LoggerFactory.getLogger(LiveNetwork.class);

    /** Bounds a turn, so that the reactor goes on serving however much there is to simulate. */
    private static final int INSTANTS_PER_STEP = 256;

    /** The model makes up for this much lateness. Beyond it, its clock slips. */
    private static final long LONGEST_LAG_NS = TimeUnit.MILLISECONDS.toNanos(50);

    private static final long WARNING_INTERVAL_NS = TimeUnit.SECONDS.toNanos(10);
    private static final double LOSS_TO_WARN_OF = 0.1;

    /** Time for the real packets under way to get through, in the model. */
    private static final Duration HURRY = Duration.ofMillis(1);

    private static final String SEEN_BEFORE = "; this repeats a packet that was sent earlier";

    private final int timeScale;
    private final List<LiveLink> startedLinks = new ArrayList<>();
    private RealEnds ends;
    private boolean running;

    /** The real time that corresponds to zero in the model. */
    private long originNs;

    private long lostNs;
    private long judgedAtNs;
    private long judgedLostNs;

    public LiveNetwork(RealEnds ends, int timeScale) {
        this.ends = ends;
        this.timeScale = timeScale;
        ends.showPfcFramesTo(this::showPfcFrame);
    }

    /** The link to use in place of this one. All links must share a loop. Any thread may call it. */
    public Link inFrontOf(Link link, Loop loop) {
        return new LiveLink(link, loop);
    }

    /** Goes on with another fabric. The caller first lets the old one deliver what it holds. */
    public void replace(RealEnds newEnds) {
        ends = newEnds;
        ends.showPfcFramesTo(this::showPfcFrame);
        running = false;
    }

    /** By how much the model's clock has slipped in all, in real time, because the CPU could not keep up. */
    public long lostNs() {
        return lostNs;
    }

    /** The links share the adapters, so one of them speaks for all. */
    private void showPfcFrame(String adapter, Packet pfcFrame) {
        PacketTap tap =
                startedLinks.isEmpty() ? null : startedLinks.getFirst().taps.get();
        if (tap != null) {
            tap.onPfcFrame(pfcFrame, adapter);
        }
    }

    private void advance(long nowNs) {
        Agenda agenda = ends.time.agenda();
        if (!running) {
            running = true;
            originNs = nowNs - agenda.nowNs() * timeScale;
            judgedAtNs = nowNs;
        }
        long dueNs = (nowNs - originNs) / timeScale;
        for (int left = INSTANTS_PER_STEP; left > 0 && agenda.nextNs() <= dueNs; left--) {
            agenda.advanceTo(agenda.nextNs());
        }
        if (agenda.nextNs() > dueNs) {
            agenda.advanceTo(dueNs);
        } else {
            slip((dueNs - agenda.nextNs()) * timeScale - LONGEST_LAG_NS);
        }
        if (nowNs - judgedAtNs >= WARNING_INTERVAL_NS) {
            warnIfBehind(nowNs);
        }
    }

    private void slip(long excessNs) {
        if (excessNs > 0) {
            originNs += excessNs;
            lostNs += excessNs;
        }
    }

    private void warnIfBehind(long nowNs) {
        double lostShare = (double) (lostNs - judgedLostNs) / (nowNs - judgedAtNs);
        if (lostShare >= LOSS_TO_WARN_OF) {
            LOG.warn(
                    "the fabric falls behind the clock, and runs at {} % of its rates; raise live.time-scale from {}",
                    Math.max(0, Math.round(100 * (1 - lostShare))), timeScale);
        }
        judgedAtNs = nowNs;
        judgedLostNs = lostNs;
    }

    /** A peer that has no place in the fabric is reached at once. */
    private final class LiveLink extends ModelledLink implements Tappable {
        private final PacketPool bypass = new PacketPool(POOL_BYTES);
        private final Packet.Exit toPeer = new Exit(Direction.OUT, departed);
        private final Packet.Exit toDevice = new Exit(Direction.IN, arrived);
        private Supplier<@Nullable PacketTap> taps = () -> null;
        private boolean closed;

        LiveLink(Link inner, Loop loop) {
            super(inner, loop);
        }

        @Override
        public void showTo(Supplier<@Nullable PacketTap> newTaps) {
            taps = newTaps;
        }

        @Override
        public void start(FrameHandler newHandler) {
            super.start(newHandler);
            startedLinks.add(this);
        }

        @Override
        public PathMtu pathMtu(Gid remote) {
            PathMtu real = inner.pathMtu(remote);
            Edge peer = ends.edgeOf(remote.high(), remote.low());
            return peer == null || real.bytes() < ends.pathMtu(peer).bytes() ? real : ends.pathMtu(peer);
        }

        @Override
        public int slowdown() {
            return timeScale;
        }

        /** Room comes back only when a frame moves on, and the loop takes a turn for that. */
        @Override
        public @Nullable Frame claim(int trafficClass) {
            return ends.own.hasRoom() && bypass.hasRoom() ? outgoing : null;
        }

        @Override
        public void send(Frame frame, long nowNs) {
            Edge peer = ends.edgeOf(frame.destinationHigh(), frame.destinationLow());
            if (peer == null) {
                departed.add(requireNonNull(bypass.copyOf(frame, Framing.ROCE_V2)));
            } else if (!ends.own.offer(frame, peer, toPeer)) {
                toPeer.onDrop(frame, DropCause.BUFFER_FULL);
                counters.increment(Counter.DROP_OVERFLOW);
            }
        }

        @Override
        public void close() {
            super.close();
            closed = true;
            startedLinks.remove(this);
            // A handler may close the link in the middle of a batch, so nothing released may stay queued.
            for (ArrayDeque<Packet> queue : List.of(departed, arrived)) {
                queue.forEach(Packet::release);
                queue.clear();
            }
        }

        @Override
        void onFrame(Frame frame, long nowNs) {
            Edge peer = ends.edgeOf(frame.sourceHigh(), frame.sourceLow());
            if (peer == null) {
                handler.onFrame(frame, nowNs);
            } else if (!peer.offer(frame, ends.own, toDevice)) {
                toDevice.onDrop(frame, DropCause.BUFFER_FULL);
                counters.increment(Counter.DROP_OVERFLOW);
            }
        }

        @Override
        void advanceTo(long nowNs) {
            advance(nowNs);
        }

        @Override
        long nextEventNs() {
            Agenda agenda = ends.time.agenda();
            // A far event could overflow once it is scaled.
            long nextNs = Math.min(agenda.nextNs(), agenda.nowNs() + WARNING_INTERVAL_NS);
            return running ? originNs + nextNs * timeScale : 0;
        }

        @Override
        void hurry() {
            ends.time.runFor(HURRY);
            running = false;
        }

        private final class Exit implements Packet.Exit {
            private final Direction direction;
            private final ArrayDeque<Packet> queue;

            Exit(Direction direction, ArrayDeque<Packet> queue) {
                this.direction = direction;
                this.queue = queue;
            }

            @Override
            public void accept(Packet packet) {
                if (closed) {
                    packet.release();
                } else {
                    queue.add(packet);
                }
            }

            @Override
            public void onDrop(Frame frame, DropCause cause) {
                PacketTap tap = closed ? null : taps.get();
                if (tap != null) {
                    String comment = "dropped by the fabric: "
                            + cause.name().toLowerCase(Locale.ROOT).replace('_', '-');
                    tap.onPacket(
                            frame,
                            direction,
                            loop.nowNs(),
                            direction == Direction.OUT ? comment + SEEN_BEFORE : comment);
                }
            }
        }
    }
}
