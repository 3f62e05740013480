package io.nvmeof.target.endurance;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What each block of a disk may hold: the last change that was acknowledged, or a later one that was not. Every word of
 * a block follows from a stamp that no other block or write shares, and stamp 0 gives zeros. Changes to one block must
 * not be in flight together. One thread at a time may use each block.
 */
final class Ledger {
    /** A write whose blocks have consecutive stamps, or with stamp 0 a zeroing. */
    record Change(int block, int count, long stamp) {
        long stampOf(int index) {
            return stamp == 0 ? 0 : stamp + index;
        }
    }

    private static final AtomicLong NEXT_STAMP = new AtomicLong(1);

    private final int blockBytes;
    /** By block, the acknowledged stamp and then the doubtful ones. */
    private final List<List<Long>> allowed = new ArrayList<>();

    /** For a disk of zeros. */
    Ledger(int blockBytes, int blockCount) {
        this.blockBytes = blockBytes;
        for (int block = 0; block < blockCount; block++) {
            allowed.add(new ArrayList<>(List.of(0L)));
        }
    }

    /** Fills the data of a write that is about to be sent. */
    Change beginWrite(int block, MemorySegment data) {
        int count = (int) (data.byteSize() / blockBytes);
        Change write = begin(new Change(block, count, NEXT_STAMP.getAndAdd(count)));
        for (int index = 0; index < count; index++) {
            for (int at = 0; at < blockBytes; at += Long.BYTES) {
                data.set(JAVA_LONG, (long) index * blockBytes + at, word(write.stampOf(index), at));
            }
        }
        return write;
    }

    Change beginZeroing(int block, int count) {
        return begin(new Change(block, count, 0));
    }

    void acknowledge(Change change) {
        for (int index = 0; index < change.count(); index++) {
            settle(change.block() + index, change.stampOf(index));
        }
    }

    /** Says what is wrong with blocks that were read. Those that are right must stay as they are from now on. */
    List<String> check(int firstBlock, MemorySegment data) {
        List<String> faults = new ArrayList<>();
        for (int index = 0; index < data.byteSize() / blockBytes; index++) {
            int block = firstBlock + index;
            MemorySegment content = data.asSlice((long) index * blockBytes, blockBytes);
            long stamp = content.get(JAVA_LONG, 0);
            if (!isWhole(content, stamp)) {
                faults.add("block " + block + " is torn");
            } else if (!allowed.get(block).contains(stamp)) {
                faults.add("block " + block + " is lost: it holds " + stamp + ", not one of " + allowed.get(block));
            } else {
                settle(block, stamp);
            }
        }
        return faults;
    }

    private Change begin(Change change) {
        for (int index = 0; index < change.count(); index++) {
            allowed.get(change.block() + index).add(change.stampOf(index));
        }
        return change;
    }

    private void settle(int block, long stamp) {
        allowed.get(block).clear();
        allowed.get(block).add(stamp);
    }

    private boolean isWhole(MemorySegment content, long stamp) {
        for (int at = 0; at < blockBytes; at += Long.BYTES) {
            if (content.get(JAVA_LONG, at) != word(stamp, at)) {
                return false;
            }
        }
        return true;
    }

    private static long word(long stamp, int offset) {
        return stamp * (offset + 1);
    }
}
