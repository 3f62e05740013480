package io.nvmeof.target.host.perf;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Data that says where it belongs and which write made it. Each 512-byte sector holds a signature, its own offset in
 * the namespace, the write's stamp, and words that follow from those two.
 */
final class SectorPattern {
    static final int SECTOR_BYTES = 512;

    /** "nvmeof1" and a line feed, as it appears on the disk. The digit is the version of this layout. */
    private static final long SIGNATURE = 0x0A31_666F_656D_766EL;

    private static final int SIGNATURE_FIELD = 0;
    private static final int OFFSET_FIELD = 8;
    private static final int STAMP_FIELD = 16;
    private static final int BODY = 24;
    private static final long ODD_STEP = 0x9E37_79B9_7F4A_7C15L;

    private SectorPattern() {}

    static void write(MutableDirectBuffer data, int sector, long offsetBytes, long stamp) {
        data.putLong(sector + SIGNATURE_FIELD, SIGNATURE);
        data.putLong(sector + OFFSET_FIELD, offsetBytes);
        data.putLong(sector + STAMP_FIELD, stamp);
        long word = firstWord(offsetBytes, stamp);
        for (int at = BODY; at < SECTOR_BYTES; at += Long.BYTES) {
            data.putLong(sector + at, word);
            word += ODD_STEP;
        }
    }

    static boolean isPresent(DirectBuffer data, int sector) {
        return data.getLong(sector + SIGNATURE_FIELD) == SIGNATURE;
    }

    static long stamp(DirectBuffer data, int sector) {
        return data.getLong(sector + STAMP_FIELD);
    }

    /** What is wrong with a sector that should be the one written at this offset with this stamp, or null. */
    static @Nullable String fault(DirectBuffer data, int sector, long offsetBytes, long stamp) {
        if (!isPresent(data, sector)) {
            return "wrong: it holds none of what was written";
        }
        long claimedOffset = data.getLong(sector + OFFSET_FIELD);
        long word = firstWord(claimedOffset, stamp(data, sector));
        for (int at = BODY; at < SECTOR_BYTES; at += Long.BYTES) {
            if (data.getLong(sector + at) != word) {
                return "wrong: it is damaged";
            }
            word += ODD_STEP;
        }
        if (claimedOffset != offsetBytes) {
            return "misplaced: it holds what was written to byte " + claimedOffset;
        }
        return stamp(data, sector) == stamp ? null : "stale: it holds an earlier write";
    }

    private static long firstWord(long offsetBytes, long stamp) {
        return Long.rotateLeft(stamp * ODD_STEP, Integer.SIZE) ^ (offsetBytes * ODD_STEP);
    }
}
