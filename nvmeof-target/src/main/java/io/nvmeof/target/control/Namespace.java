package io.nvmeof.target.control;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.target.core.CapsuleProcessor;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** A block device under a namespace ID. Any thread may call it. */
public final class Namespace {
    private final int id;
    private final BlockDevice device;
    private final AtomicReferenceArray<@Nullable NamespaceLane> lanes;

    public Namespace(int id, BlockDevice device, int reactorCount) {
        if (!Subsystem.isValidNamespaceId(id)) {
            throw new IllegalArgumentException("a subsystem has at most " + Subsystem.MAX_NAMESPACES + " namespaces");
        }
        this.id = id;
        this.device = device;
        lanes = new AtomicReferenceArray<>(reactorCount);
    }

    public int id() {
        return id;
    }

    public Geometry geometry() {
        return device.geometry();
    }

    public UUID uuid() {
        return device.identity();
    }

    public UUID nguid() {
        return Identities.nguid(device.identity());
    }

    /** The calling reactor's way to the device, opened on first use. */
    public NamespaceLane lane(CapsuleProcessor processor) {
        NamespaceLane lane = lanes.getPlain(processor.index());
        if (lane == null) {
            lane = new NamespaceLane(device.geometry(), processor.blockLanes().open(device));
            lanes.set(processor.index(), lane);
        }
        return lane;
    }

    /** The sum over all reactors since the target started. */
    public long total(Statistic statistic) {
        long total = 0;
        for (int i = 0; i < lanes.length(); i++) {
            NamespaceLane lane = lanes.get(i);
            total += lane == null ? 0 : lane.get(statistic);
        }
        return total;
    }

    BlockDevice device() {
        return device;
    }
}
