package io.nvmeof.rdma.link.raw;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.MacAddress;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.wire.Ethernet;
import java.nio.ByteBuffer;
import java.util.function.Predicate;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Priority flow control (IEEE 802.1Qbb) in both directions, without a socket or a clock. Sets of priorities are masks,
 * as on the wire. After the Ethernet header, a frame has an opcode, a mask, and a time for each priority.
 */
final class FlowControl {
    static final MacAddress GROUP = new MacAddress(0x0180_C200_0001L);

    private static final int OPCODE_OFFSET = Ethernet.HEADER_BYTES;
    private static final int MASK_OFFSET = OPCODE_OFFSET + Short.BYTES;
    private static final int TIMES_OFFSET = MASK_OFFSET + Short.BYTES;
    private static final int END_OFFSET = TIMES_OFFSET + Ethernet.PRIORITIES * Short.BYTES;
    private static final int OPCODE_PRIORITY_PAUSE = 0x0101;
    /** IEEE 802.3x has one time for all priorities, in the mask's place. */
    private static final int OPCODE_PLAIN_PAUSE = 0x0001;

    private static final long NS_PER_MICROSECOND = 1000;
    /** The rest of the buffer is headroom, as a neighbour in software may be slow to stop. */
    private static final int XOFF_DIVISOR = 4;

    private static final int XON_DIVISOR = 8;

    private final UnsafeBuffer outgoing =
            new UnsafeBuffer(ByteBuffer.allocateDirect(Ethernet.MIN_FRAME_WITHOUT_FCS_BYTES));
    private final long[] resumeNs = new long[Ethernet.PRIORITIES];
    private final int megabitsPerSecond;
    private final int bufferBytes;
    private final Counters counters;
    private final Predicate<DirectBuffer> transmitter;
    private int paused;
    private int stopped;
    private long renewNs;

    /** The transmitter is given off-heap frames, and tells whether each has left. */
    FlowControl(
            MacAddress own,
            int megabitsPerSecond,
            int bufferBytes,
            Counters counters,
            Predicate<DirectBuffer> transmitter) {
        this.megabitsPerSecond = megabitsPerSecond;
        this.bufferBytes = bufferBytes;
        this.counters = counters;
        this.transmitter = transmitter;
        Ethernet.putAddress(outgoing, Ethernet.DESTINATION_OFFSET, GROUP.bits());
        Ethernet.putAddress(outgoing, Ethernet.SOURCE_OFFSET, own.bits());
        Ethernet.putShort(outgoing, Ethernet.TYPE_OFFSET, Ethernet.TYPE_MAC_CONTROL);
        Ethernet.putShort(outgoing, OPCODE_OFFSET, OPCODE_PRIORITY_PAUSE);
    }

    /** Whether the neighbour has asked this station not to send. */
    boolean isPaused(int priority) {
        return Ethernet.includes(paused, priority);
    }

    /** Whether this station has asked its neighbour not to send. */
    boolean hasStoppedNeighbour() {
        return stopped != 0;
    }

    /** Obeys a MAC control frame. Call {@link #expire} afterwards. */
    void onFrame(DirectBuffer frame, long nowNs) {
        if (frame.capacity() < END_OFFSET) {
            counters.increment(Counter.DROP_MALFORMED);
            return;
        }
        int opcode = Ethernet.getShort(frame, OPCODE_OFFSET);
        if (opcode != OPCODE_PRIORITY_PAUSE && opcode != OPCODE_PLAIN_PAUSE) {
            counters.increment(Counter.DROP_UNKNOWN_OPCODE);
            return;
        }
        counters.increment(Counter.PAUSE_FRAMES_RECEIVED);
        boolean plain = opcode == OPCODE_PLAIN_PAUSE;
        for (int priority = 0; priority < Ethernet.PRIORITIES; priority++) {
            if (plain || Ethernet.includes(Ethernet.getShort(frame, MASK_OFFSET), priority)) {
                int quanta = Ethernet.getShort(frame, plain ? MASK_OFFSET : timeOffset(priority));
                resumeNs[priority] = nowNs + durationNs(quanta);
                paused |= 1 << priority;
            }
        }
    }

    /** Ends the pauses that have run out, and returns when the next one will. */
    long expire(long nowNs) {
        long nextNs = Task.NEVER;
        for (int priority = 0; paused >> priority != 0; priority++) {
            if (resumeNs[priority] <= nowNs) {
                paused &= ~(1 << priority);
            } else {
                nextNs = Math.min(nextNs, resumeNs[priority]);
            }
        }
        return nextNs;
    }

    /** Sends XOFF for the priorities in use while the receive backlog is high, and XON once it is low. */
    void onBacklog(int backlogBytes, int prioritiesInUse, long nowNs) {
        if (backlogBytes <= bufferBytes / XON_DIVISOR) {
            release();
        } else if (stopped != 0 || backlogBytes >= bufferBytes / XOFF_DIVISOR) {
            int wanted = stopped | prioritiesInUse;
            if (wanted != 0 && (wanted != stopped || nowNs >= renewNs) && send(wanted, Ethernet.MAX_QUANTA)) {
                stopped = wanted;
                renewNs = nowNs + durationNs(Ethernet.MAX_QUANTA) / 2;
            }
        }
    }

    /** Sends XON if it is owed. Should that be lost, the neighbour's pause runs out by itself. */
    void release() {
        if (stopped != 0) {
            send(stopped, 0);
            stopped = 0;
        }
    }

    private boolean send(int priorities, int quanta) {
        Ethernet.putShort(outgoing, MASK_OFFSET, priorities);
        for (int priority = 0; priority < Ethernet.PRIORITIES; priority++) {
            Ethernet.putShort(outgoing, timeOffset(priority), Ethernet.includes(priorities, priority) ? quanta : 0);
        }
        boolean sent = transmitter.test(outgoing);
        counters.increment(sent ? Counter.PAUSE_FRAMES_SENT : Counter.DROP_UNSENDABLE);
        return sent;
    }

    private long durationNs(int quanta) {
        return quanta * NS_PER_MICROSECOND * Ethernet.QUANTUM_BYTES * Byte.SIZE / megabitsPerSecond;
    }

    private static int timeOffset(int priority) {
        return TIMES_OFFSET + priority * Short.BYTES;
    }
}
