package io.nvmeof.target.fuzz;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import org.agrona.MutableDirectBuffer;

/**
 * Turns a fuzzer's bytes into choices. Zero is always the well-behaved choice, and is what follows the last byte. No
 * choice is the {@link Secret}'s byte, so a peer that sees a run of those has been shown what is not its own.
 */
public final class Input {
    static final Input WELL_BEHAVED = new Input(new byte[0]);

    private static final int MAX_EDITS = 3;

    private final byte[] bytes;
    private int position;

    public Input(byte[] bytes) {
        this.bytes = bytes;
    }

    public boolean hasMore() {
        return position < bytes.length;
    }

    public int nextByte() {
        byte next = hasMore() ? bytes[position++] : 0;
        return next == Secret.BYTE ? 0 : Byte.toUnsignedInt(next);
    }

    /** For a bound of up to 65,536. */
    public int below(int bound) {
        return (bound > 1 << Byte.SIZE ? nextByte() << Byte.SIZE | nextByte() : nextByte()) % bound;
    }

    public boolean oneIn(int chances) {
        return below(chances) == chances - 1;
    }

    public int oneOf(int... values) {
        return values[below(values.length)];
    }

    public <T> T oneOf(List<T> values) {
        return values.get(below(values.size()));
    }

    /** Mostly small or next to a power of two, since that is where the bounds are. */
    public long number() {
        return switch (below(6)) {
            case 0, 1 -> nextByte();
            case 2, 3 -> (1L << below(Long.SIZE)) + oneOf(0, -1, 1);
            case 4 -> -nextByte();
            default -> ByteBuffer.wrap(nextBytes(Long.BYTES)).getLong();
        };
    }

    public byte[] nextBytes(int count) {
        byte[] taken = new byte[count];
        for (int i = 0; i < count; i++) {
            taken[i] = (byte) nextByte();
        }
        return taken;
    }

    /** Overwrites a few fields among the first bytes of a message. */
    public void damage(MutableDirectBuffer message, int length, ByteOrder order) {
        for (int edits = 1 + below(MAX_EDITS); edits > 0 && length > 0; edits--) {
            int offset = below(length);
            int width = Math.min(oneOf(1, 2, 3, 4, 8), length - offset);
            long value = number();
            for (int i = 0; i < width; i++) {
                int place = order.equals(ByteOrder.LITTLE_ENDIAN) ? i : width - 1 - i;
                message.putByte(offset + place, (byte) (value >> (i * Byte.SIZE)));
            }
        }
    }

    /** From no time at all to beyond the target's deadlines. */
    Duration pause() {
        return Duration.ofNanos(1000L * oneOf(100, 100, 100, 0, 10, 20, 1000, 20_000, 300_000, 11_000_000, 33_000_000));
    }
}
