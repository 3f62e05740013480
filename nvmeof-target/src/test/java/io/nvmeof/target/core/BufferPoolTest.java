package io.nvmeof.target.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class BufferPoolTest {
    private static final int MIB = 1 << 20;

    @Test
    void buffersNeverOverlapAndAllMemoryComesBack() {
        SplittableRandom random = new SplittableRandom(1);
        TreeMap<Integer, Integer> lengthsByOffset = new TreeMap<>();
        try (BufferPool pool = new BufferPool()) {
            for (int step = 0; step < 50_000; step++) {
                int bytes = 1 + random.nextInt((2 * MIB) >> random.nextInt(12));
                int offset = random.nextInt(5) < 3 ? pool.take(bytes, true) : BufferPool.NONE;
                if (offset != BufferPool.NONE) {
                    Map.Entry<Integer, Integer> before = lengthsByOffset.lowerEntry(offset + bytes);
                    assertThat(before == null ? 0 : before.getKey() + before.getValue())
                            .isLessThanOrEqualTo(offset);
                    lengthsByOffset.put(offset, bytes);
                } else if (!lengthsByOffset.isEmpty()) {
                    int taken = lengthsByOffset.floorKey(random.nextInt(lengthsByOffset.firstKey(), 128 * MIB));
                    lengthsByOffset.remove(taken);
                    pool.give(taken);
                }
            }
            lengthsByOffset.keySet().forEach(pool::give);
            assertThat(pool.usedBytes()).isZero();
            assertThat(takeAll(pool, true) * (long) MIB).isEqualTo(pool.memory().byteSize());
        }
    }

    @Test
    void adminCommandsFindBuffersWhenIoHasTakenAllItMay() {
        try (BufferPool pool = new BufferPool()) {
            assertThat(takeAll(pool, false)).isEqualTo(116);
            assertThat(pool.take(4096, true)).isNotEqualTo(BufferPool.NONE);
        }
    }

    private static int takeAll(BufferPool pool, boolean mayUseReserve) {
        int count = 0;
        while (pool.take(MIB, mayUseReserve) != BufferPool.NONE) {
            count++;
        }
        return count;
    }
}
