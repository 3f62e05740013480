package io.nvmeof.target.lab.fault;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.target.fault.BlockRange;
import io.nvmeof.target.server.volume.Volume;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/** Which of a rule's blocks are still bad, in each volume that it covers. Any thread may use it. */
final class BadBlocks {
    private final BlockRange range;

    /** Counted from the first block of the range. */
    private final Map<Volume, BitSet> healed = new WeakHashMap<>();

    BadBlocks(BlockRange range) {
        this.range = range;
    }

    synchronized boolean touches(Volume volume, BlockIo read) {
        return range.overlaps(read.block(), read.count()) && healedIn(volume).nextClearBit(startOf(read)) < endOf(read);
    }

    synchronized void heal(Volume volume, BlockIo change) {
        if (range.overlaps(change.block(), change.count())) {
            healedIn(volume).set(startOf(change), endOf(change));
        }
    }

    /** Whether some of these volumes had bad blocks, and none has any left. */
    synchronized boolean areHealedIn(List<Volume> volumes) {
        return volumes.stream().anyMatch(volume -> blocksIn(volume) > 0)
                && volumes.stream().allMatch(volume -> healedIn(volume).nextClearBit(0) >= blocksIn(volume));
    }

    synchronized void clear() {
        healed.clear();
    }

    private BitSet healedIn(Volume volume) {
        return healed.computeIfAbsent(volume, _ -> new BitSet());
    }

    /** The range may reach beyond the volume's end. */
    private long blocksIn(Volume volume) {
        return Math.min(range.last(), volume.geometry().blockCount() - 1) - range.first() + 1;
    }

    private int startOf(BlockIo io) {
        return (int) Math.max(0, io.block() - range.first());
    }

    private int endOf(BlockIo io) {
        return (int) (Math.min(range.last(), io.block() + io.count() - 1) - range.first()) + 1;
    }
}
