package io.nvmeof.rdma;

import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Collectors;

/** A value for each {@link Counter}. One thread counts; any thread may read. */
public final class Counters {
    private final AtomicLongArray values = new AtomicLongArray(Counter.values().length);

    public void increment(Counter counter) {
        add(counter, 1);
    }

    @SuppressWarnings("EnumOrdinal") // an array index that never leaves this class
    public void add(Counter counter, long amount) {
        int index = counter.ordinal();
        values.setOpaque(index, values.getPlain(index) + amount);
    }

    @SuppressWarnings("EnumOrdinal")
    public long get(Counter counter) {
        return values.getOpaque(counter.ordinal());
    }

    /** The counters that are not zero. */
    @Override
    public String toString() {
        return Arrays.stream(Counter.values())
                .filter(counter -> get(counter) != 0)
                .map(counter -> counter.name().toLowerCase(Locale.ROOT) + "=" + get(counter))
                .collect(Collectors.joining(" "));
    }
}
