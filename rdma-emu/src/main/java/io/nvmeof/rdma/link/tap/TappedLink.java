package io.nvmeof.rdma.link.tap;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Direction;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.link.base.BaseLink;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.link.udp.UdpLink;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Timer;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets a judge tamper with another link's packets, and shows them to a tap as they then are: a delayed packet when it
 * goes on, and a duplicated one twice.
 */
public final class TappedLink extends BaseLink {
    /** More are dropped, as by a full switch. */
    private static final int MAX_HELD_PACKETS = 4096;

    private record HeldPacket(Packet copy, Direction direction, String comment) {}

    private final Frame incoming = new Frame();
    private final Link inner;
    private final Loop loop;
    private final Supplier<@Nullable PacketTap> taps;
    private final PacketJudge judge;
    private final PacketPool pool = new PacketPool(Long.MAX_VALUE);
    private final Map<HeldPacket, Timer> held = new HashMap<>();
    private final Map<Direction, HeldPacket> toBeOvertaken = new EnumMap<>(Direction.class);
    private boolean closed;

    /** The supplier is asked for each packet, and answers null while nobody watches. */
    public TappedLink(Link inner, Loop loop, Supplier<@Nullable PacketTap> taps, PacketJudge judge) {
        super(inner);
        this.inner = inner;
        this.loop = loop;
        this.taps = taps;
        this.judge = judge;
        if (inner instanceof Tappable tappable) {
            tappable.showTo(taps);
        }
    }

    @Override
    public PathMtu pathMtu(Gid remote) {
        return inner.pathMtu(remote);
    }

    @Override
    public boolean isDirect() {
        return inner.isDirect();
    }

    @Override
    public int slowdown() {
        return inner.slowdown();
    }

    @Override
    public boolean carriesAnnexes() {
        return inner.carriesAnnexes();
    }

    @Override
    public boolean batchesRuns() {
        return inner.batchesRuns();
    }

    @Override
    public void start(FrameHandler newHandler) {
        super.start(newHandler);
        inner.start(this::receive);
    }

    @Override
    public int poll(long nowNs) {
        return inner.poll(nowNs);
    }

    @Override
    public @Nullable Frame claim(int trafficClass) {
        return inner.claim(trafficClass);
    }

    @Override
    public boolean isBusy() {
        return inner.isBusy();
    }

    @Override
    public void send(Frame frame, long nowNs) {
        Verdict verdict = judge.judge(frame, Direction.OUT);
        if (verdict == null && held.isEmpty()) {
            show(frame, Direction.OUT, nowNs, null);
            inner.send(frame, nowNs);
        } else {
            tamper(frame, Direction.OUT, verdict);
        }
    }

    @Override
    public void flush(long nowNs) {
        inner.flush(nowNs);
    }

    /** Packets that are still held are lost. */
    @Override
    public void close() {
        closed = true;
        held.values().forEach(Timer::cancel);
        toBeOvertaken.clear();
        inner.close();
    }

    private void receive(Frame frame, long nowNs) {
        Verdict verdict = judge.judge(frame, Direction.IN);
        if (verdict == null && held.isEmpty()) {
            show(frame, Direction.IN, nowNs, null);
            handler.onFrame(frame, nowNs);
        } else {
            tamper(frame, Direction.IN, verdict);
        }
    }

    private void tamper(Frame frame, Direction direction, @Nullable Verdict verdict) {
        HeldPacket overtaken = toBeOvertaken.remove(direction);
        if (verdict == null || (overtaken != null && verdict.effect() == Verdict.Effect.REORDER)) {
            pass(frame, direction, null);
        } else {
            carryOut(verdict, frame, direction);
        }
        if (overtaken != null) {
            release(overtaken);
        }
    }

    private void carryOut(Verdict verdict, Frame frame, Direction direction) {
        switch (verdict.effect()) {
            case DROP -> drop(frame, direction, verdict, Counter.DROP_BY_FAULT);
            case DELAY -> hold(frame, direction, verdict);
            case DUPLICATE -> {
                hold(frame, direction, verdict);
                pass(frame, direction, null);
            }
            case REORDER -> {
                HeldPacket packet = hold(frame, direction, verdict);
                if (packet != null) {
                    toBeOvertaken.put(direction, packet);
                }
            }
            case CORRUPT -> corrupt(frame, direction, verdict);
            case MARK -> {
                frame.setTrafficClass(TrafficClass.marked(frame.trafficClass()));
                pass(frame, direction, verdict.comment());
            }
            case REFUSE -> {
                frame.setRefused(true);
                pass(frame, direction, verdict.comment());
                frame.setRefused(false);
            }
        }
    }

    /** Only a UDP link can send a wrong ICRC. On any other the frame is lost here, as it would be at its receiver. */
    private void corrupt(Frame frame, Direction direction, Verdict verdict) {
        if (direction == Direction.OUT && inner instanceof UdpLink udp) {
            show(frame, direction, loop.nowNs(), verdict.comment());
            udp.sendDamaged(frame);
        } else {
            drop(frame, direction, verdict, direction == Direction.IN ? Counter.DROP_BAD_ICRC : Counter.DROP_BY_FAULT);
        }
    }

    private void drop(Frame frame, Direction direction, Verdict verdict, Counter cause) {
        show(frame, direction, loop.nowNs(), verdict.comment());
        counters.increment(cause);
    }

    private @Nullable HeldPacket hold(Frame frame, Direction direction, Verdict verdict) {
        // A handler may close the link in the middle of a batch.
        if (closed) {
            return null;
        }
        if (held.size() == MAX_HELD_PACKETS) {
            drop(frame, direction, verdict, Counter.DROP_OVERFLOW);
            return null;
        }
        HeldPacket packet =
                new HeldPacket(requireNonNull(pool.copyOf(frame, Framing.ROCE_V2)), direction, verdict.comment());
        held.put(packet, loop.schedule(verdict.delayNs(), () -> onDue(packet)));
        return packet;
    }

    private void onDue(HeldPacket packet) {
        toBeOvertaken.remove(packet.direction(), packet);
        release(packet);
        inner.flush(loop.nowNs());
        loop.wakeup();
    }

    private void release(HeldPacket packet) {
        requireNonNull(held.remove(packet)).cancel();
        Frame copy = packet.copy().frame();
        Frame frame = packet.direction() == Direction.IN ? incoming : inner.claim(copy.trafficClass());
        if (frame == null) {
            counters.increment(Counter.DROP_OVERFLOW);
        } else {
            frame.copyFrom(copy);
            pass(frame, packet.direction(), packet.comment());
        }
        packet.copy().release();
    }

    private void pass(Frame frame, Direction direction, @Nullable String comment) {
        show(frame, direction, loop.nowNs(), comment);
        if (direction == Direction.IN) {
            handler.onFrame(frame, loop.nowNs());
        } else {
            inner.send(frame, loop.nowNs());
        }
    }

    private void show(Frame frame, Direction direction, long nowNs, @Nullable String comment) {
        PacketTap tap = taps.get();
        if (tap != null) {
            tap.onPacket(frame, direction, nowNs, comment);
        }
    }
}
