package io.nvmeof.target.control;

import io.nvmeof.block.api.Geometry;
import io.nvmeof.target.core.BlockLanes;
import java.util.concurrent.atomic.AtomicLongArray;

/** A namespace as one reactor sees it. Only that reactor uses it and counts; any thread may read the counts. */
@SuppressWarnings("EnumOrdinal") // array indexes that never leave this class
public final class NamespaceLane {
    private final AtomicLongArray counts = new AtomicLongArray(Statistic.values().length);
    private final Geometry geometry;
    private final BlockLanes.Lane blocks;

    NamespaceLane(Geometry geometry, BlockLanes.Lane blocks) {
        this.geometry = geometry;
        this.blocks = blocks;
    }

    public Geometry geometry() {
        return geometry;
    }

    public BlockLanes.Lane blocks() {
        return blocks;
    }

    public void count(Statistic statistic, long amount) {
        counts.setOpaque(statistic.ordinal(), counts.getPlain(statistic.ordinal()) + amount);
    }

    long get(Statistic statistic) {
        return counts.getOpaque(statistic.ordinal());
    }
}
