package io.nvmeof.rdma.link.tap;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Direction;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.Shard;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.loop.Loop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets a judge tamper with another link's packets, and shows them to a tap as they then are: a delayed packet when it
 * goes on, and a duplicated one twice.
 */
public final class TappedLink implements Link {
    /** More are dropped, as by a full switch. */
    private static final int MAX_HELD_PACKETS = 4096;

    private final Link inner;
    private final Loop loop;
    private final Supplier<@Nullable PacketTap> taps;
    private final PacketJudge judge;
    private final List<HeldPacket> heldOrSpare = new ArrayList<>();
    private final ArrayDeque<HeldPacket> spare = new ArrayDeque<>();
    private final Map<Direction, HeldPacket> toBeOvertaken = new EnumMap<>(Direction.class);
    private FrameHandler handler = (_, _) -> {};
    private int heldCount;
    private boolean closed;

    /** The supplier is asked for each packet, and answers null while nobody watches. */
    public TappedLink(Link inner, Loop loop, Supplier<@Nullable PacketTap> taps, PacketJudge judge) {
        this.inner = inner;
        this.loop = loop;
        this.taps = taps;
        this.judge = judge;
    }

    @Override
    public Gid address() {
        return inner.address();
    }

    @Override
    public Counters counters() {
        return inner.counters();
    }

    @Override
    public PathMtu pathMtu(Gid remote) {
        return inner.pathMtu(remote);
    }

    @Override
    public int windowBytes() {
        return inner.windowBytes();
    }

    @Override
    public boolean isDirect() {
        return inner.isDirect();
    }

    @Override
    public Shard shard() {
        return inner.shard();
    }

    @Override
    public void start(FrameHandler newHandler) {
        handler = newHandler;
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
    public void send(Frame frame, long nowNs) {
        Verdict verdict = judge.judge(frame, Direction.OUT);
        if (verdict == null && heldCount == 0) {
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
        heldOrSpare.forEach(packet -> packet.timer.cancel());
        toBeOvertaken.clear();
        inner.close();
    }

    private void receive(Frame frame, long nowNs) {
        Verdict verdict = judge.judge(frame, Direction.IN);
        if (verdict == null && heldCount == 0) {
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
            overtaken.timer.cancel();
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

    private void corrupt(Frame frame, Direction direction, Verdict verdict) {
        if (direction == Direction.IN) {
            drop(frame, direction, verdict, Counter.DROP_BAD_ICRC);
        } else {
            show(frame, direction, loop.nowNs(), verdict.comment());
            inner.sendDamaged(frame, loop.nowNs());
        }
    }

    private void drop(Frame frame, Direction direction, Verdict verdict, Counter cause) {
        show(frame, direction, loop.nowNs(), verdict.comment());
        counters().increment(cause);
    }

    private @Nullable HeldPacket hold(Frame frame, Direction direction, Verdict verdict) {
        // A handler may close the link in the middle of a batch.
        if (closed) {
            return null;
        }
        if (heldCount == MAX_HELD_PACKETS) {
            drop(frame, direction, verdict, Counter.DROP_OVERFLOW);
            return null;
        }
        if (spare.isEmpty()) {
            heldOrSpare.add(new HeldPacket());
            spare.push(heldOrSpare.getLast());
        }
        HeldPacket packet = spare.pop();
        heldCount++;
        packet.copyFrom(frame);
        packet.direction = direction;
        packet.comment = verdict.comment();
        packet.timer = loop.schedule(verdict.delayNs(), () -> onDue(packet));
        return packet;
    }

    private void onDue(HeldPacket packet) {
        toBeOvertaken.remove(packet.direction, packet);
        release(packet);
        inner.flush(loop.nowNs());
        loop.wakeup();
    }

    private void release(HeldPacket packet) {
        if (packet.direction == Direction.IN) {
            pass(packet.frame(), Direction.IN, packet.comment);
        } else {
            sendCopy(packet);
        }
        heldCount--;
        spare.push(packet);
    }

    private void sendCopy(HeldPacket packet) {
        Frame frame = inner.claim(packet.frame().trafficClass());
        if (frame == null) {
            counters().increment(Counter.DROP_OVERFLOW);
            return;
        }
        frame.copyFrom(packet.frame());
        pass(frame, Direction.OUT, packet.comment);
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
