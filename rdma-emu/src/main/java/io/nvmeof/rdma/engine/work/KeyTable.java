package io.nvmeof.rdma.engine.work;

import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/** Remote keys. A key is a slot number and a tag that changes whenever the slot is used again. */
public final class KeyTable {
    /** The key of a region that no peer may reach. Its slot stays empty. */
    static final int NO_KEY = 0;

    private static final int TAG_BITS = 12;
    private static final int TAG_MASK = (1 << TAG_BITS) - 1;
    private static final int SLOT_LIMIT = 1 << (Integer.SIZE - TAG_BITS);

    private final List<@Nullable Region> slots = new ArrayList<>();
    private final IntArrayList retiredKeys = new IntArrayList();
    private final RandomGenerator random;

    public KeyTable(RandomGenerator random) {
        this.random = random;
        slots.add(null);
    }

    /** The same slot with the next tag. */
    static int successor(int key) {
        return (key & ~TAG_MASK) | ((key + 1) & TAG_MASK);
    }

    int add(Region region) {
        if (!retiredKeys.isEmpty()) {
            int key = successor(retiredKeys.popInt());
            slots.set(key >>> TAG_BITS, region);
            return key;
        }
        if (slots.size() == SLOT_LIMIT) {
            throw new IllegalStateException("the device has reached its limit of " + SLOT_LIMIT + " remote keys");
        }
        slots.add(region);
        return (slots.size() - 1) << TAG_BITS | random.nextInt(TAG_MASK + 1);
    }

    void remove(int key) {
        slots.set(key >>> TAG_BITS, null);
        retiredKeys.addInt(key);
    }

    /** The region in this key's slot, whatever its tag. */
    @Nullable
    Region find(int key) {
        int slot = key >>> TAG_BITS;
        return slot < slots.size() ? slots.get(slot) : null;
    }
}
