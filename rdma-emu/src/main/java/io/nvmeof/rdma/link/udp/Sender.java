package io.nvmeof.rdma.link.udp;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.socket.Libc;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Timer;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands batches to the kernel, and copes with its refusals.
 *
 * <p>A full send buffer blocks the sender until there is room. But packets that wait for a dead peer's ARP answer keep
 * their share of the buffer for seconds. So if nothing leaves for {@link #STALL_NS}, a spare socket takes over until
 * the link's own has drained. Peers do not care about the source port.
 */
final class Sender {
    /** A socket reports room only once half its buffer is free, which stuck packets may prevent. So also try again. */
    static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(5);

    static final long STALL_NS = 5 * RETRY_NS;

    private static final Logger LOG = LoggerFactory.getLogger(Sender.class);

    /** Turns calls of {@link #onWritable} on and off. */
    @FunctionalInterface
    interface WritableInterest {
        void set(boolean wanted);
    }

    private enum Segmentation {
        ON,
        /** A segmented message failed, and the fate of its first packet alone will tell whether that was why. */
        IN_DOUBT,
        OFF
    }

    private final Loop loop;
    private final LocalAddress local;
    private final Counters counters;
    private final SendingSocket own;
    private final WritableInterest writableInterest;
    private @Nullable SendingSocket spare;
    private SendBatch batch;
    private SendBatch idleBatch;
    private Segmentation segmentation;
    private boolean blocked;
    private long stalledNs;
    private @Nullable Timer retry;

    Sender(
            Loop loop,
            LocalAddress local,
            Counters counters,
            SendingSocket own,
            boolean segmented,
            WritableInterest interest) {
        this.loop = loop;
        this.local = local;
        this.counters = counters;
        this.own = own;
        writableInterest = interest;
        segmentation = segmented ? Segmentation.ON : Segmentation.OFF;
        batch = new SendBatch(local);
        idleBatch = new SendBatch(local);
        startBatch();
    }

    @Nullable
    Frame claim(int trafficClass) {
        if (batch.isFull()) {
            flush();
        }
        return blocked ? null : batch.claim(trafficClass);
    }

    /** Returns whether it took the frame. */
    boolean send(Frame frame) {
        boolean taken = local.canSend(frame) && batch.add(frame);
        if (!taken) {
            counters.increment(Counter.DROP_UNSENDABLE);
        }
        return taken;
    }

    void sendDamaged(Frame frame) {
        if (send(frame)) {
            batch.damageLast();
        }
    }

    boolean isSegmenting() {
        return segmentation != Segmentation.OFF;
    }

    void flush() {
        if (!blocked && batch.unsentMessages() > 0 && !transmit()) {
            blocked = true;
            if (batch.borrowsPayloads()) {
                repack();
            }
            writableInterest.set(true);
            scheduleRetry();
        }
    }

    /** The link's own socket has room. */
    void onWritable() {
        if (spare != null) {
            switchTo(null);
        }
        resume();
        writableInterest.set(blocked);
    }

    /** Abandons whatever is unsent. The link closes its own socket. */
    void close() {
        if (retry != null) {
            retry.cancel();
        }
        if (spare != null) {
            spare.close();
        }
    }

    /** Returns false if the socket took only part of the batch. */
    private boolean transmit() {
        while (batch.unsentMessages() > 0) {
            int result = socket().send(batch.unsentMessagesAddress(), batch.unsentMessages());
            if (result == -Libc.EAGAIN) {
                return false;
            }
            if (result < 0) {
                onRefused(-result);
            } else {
                onSent(result);
            }
        }
        startBatch();
        return true;
    }

    private void onSent(int messages) {
        batch.advance(messages);
        stalledNs = 0;
        if (segmentation == Segmentation.IN_DOUBT) {
            segmentation = Segmentation.OFF;
            LOG.warn("the kernel refuses UDP segmentation offload on {}; sending is slower", local.address());
        }
    }

    private void onRefused(int errno) {
        int packets = batch.packetsInNextMessage();
        if (errno == Libc.EFAULT && batch.borrowsPayloads()) {
            // Lent pages have gone. Copying finds out whose, and the other packets still go.
            repack();
            return;
        }
        // Older kernels also say EINVAL for segments beyond the MTU, and one peer's route must not slow down the rest.
        if (batch.isSegmented() && (errno == Libc.EIO || errno == Libc.EINVAL)) {
            segmentation = Segmentation.IN_DOUBT;
            repack();
            return;
        }
        if (batch.isSegmented() && errno == Libc.EMSGSIZE) {
            // The shorter last packet may fit, and may be another connection's.
            repack(false);
            return;
        }
        if (segmentation == Segmentation.IN_DOUBT) {
            segmentation = Segmentation.ON;
        }
        counters.add(errno == Libc.EMSGSIZE ? Counter.DROP_OVER_MTU : Counter.DROP_UNSENDABLE, packets);
        batch.advance(1);
    }

    private void resume() {
        if (blocked && transmit()) {
            blocked = false;
            loop.wakeup();
        }
    }

    private void scheduleRetry() {
        if (retry == null) {
            retry = loop.schedule(RETRY_NS, this::onRetry);
        }
    }

    private void onRetry() {
        retry = null;
        if (!blocked) {
            return;
        }
        stalledNs += RETRY_NS;
        resume();
        if (blocked && stalledNs >= STALL_NS) {
            escapeStall();
        }
        if (blocked) {
            scheduleRetry();
        }
    }

    private void escapeStall() {
        stalledNs = 0;
        try {
            switchTo(own.openSpare());
            resume();
        } catch (IOException failure) {
            LOG.debug("still waiting for the send buffer of {}: {}", local.address(), failure.getMessage());
        }
    }

    private void switchTo(@Nullable SendingSocket nextSpare) {
        if (spare != null) {
            spare.close();
        }
        spare = nextSpare;
        repack();
    }

    private void repack() {
        repack(segmentation == Segmentation.ON);
    }

    /** Rebuilds the unsent packets for the present socket, in memory of their own. */
    private void repack(boolean segmented) {
        SendBatch old = batch;
        idleBatch.reset(socket().port(), segmented);
        old.copyUnsentTo(idleBatch);
        batch = idleBatch;
        idleBatch = old;
    }

    private void startBatch() {
        batch.reset(socket().port(), segmentation == Segmentation.ON);
    }

    private SendingSocket socket() {
        return spare == null ? own : spare;
    }
}
