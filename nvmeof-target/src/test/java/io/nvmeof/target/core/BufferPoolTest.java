package io.nvmeof.target.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class BufferPoolTest {
    private static final int MIB = 1 << 20;

    @Test
    void buffersNeverOverlapAndAllMemoryComesBack() {
        SplittableRandom random = new SplittableRandom(1);
        TreeMap<Integer, Integer> lengthsByOffset = new TreeMap<>();
        List<ChunkShare> shares =
                List.of(ChunkShare.forIo(), ChunkShare.forIo(), ChunkShare.forIo(), ChunkShare.forAdmin());
        Map<Integer, ChunkShare> holders = new HashMap<>();
        try (BufferPool pool = new BufferPool()) {
            for (int step = 0; step < 50_000; step++) {
                int bytes = 1 + random.nextInt((2 * MIB) >> random.nextInt(12));
                ChunkShare share = shares.get(random.nextInt(shares.size()));
                int offset = random.nextInt(5) < 3 ? pool.take(bytes, share) : BufferPool.NONE;
                if (offset != BufferPool.NONE) {
                    Map.Entry<Integer, Integer> before = lengthsByOffset.lowerEntry(offset + bytes);
                    assertThat(before == null ? 0 : before.getKey() + before.getValue())
                            .isLessThanOrEqualTo(offset);
                    lengthsByOffset.put(offset, bytes);
                    holders.put(offset, share);
                } else if (!lengthsByOffset.isEmpty()) {
                    int taken = lengthsByOffset.floorKey(random.nextInt(lengthsByOffset.firstKey(), 128 * MIB));
                    lengthsByOffset.remove(taken);
                    pool.give(taken, holders.remove(taken));
                }
            }
            holders.forEach(pool::give);
            assertThat(pool.usedBytes()).isZero();
            assertThat(shares).noneMatch(ChunkShare::isFull);
            assertThat(takeAll(pool, ChunkShare::forAdmin) * (long) MIB)
                    .isEqualTo(pool.memory().byteSize());
        }
    }

    @Test
    void adminCommandsFindBuffersWhenIoHasTakenAllItMay() {
        try (BufferPool pool = new BufferPool()) {
            assertThat(takeAll(pool, ChunkShare::forIo)).isEqualTo(116);
            assertThat(pool.take(4096, ChunkShare.forAdmin())).isNotEqualTo(BufferPool.NONE);
        }
    }

    @Test
    void anAddressThatKeepsOneBufferInEachChunkLeavesHalfOfThemToOthers() {
        try (BufferPool pool = new BufferPool()) {
            ChunkShare share = ChunkShare.forIo();
            for (int bytes = 4096; bytes <= MIB; bytes *= 2) {
                List<Integer> taken = new ArrayList<>();
                for (int i = 0; i < 16 * MIB / bytes; i++) {
                    taken.add(pool.take(bytes, share));
                }
                taken.stream()
                        .filter(offset -> offset != BufferPool.NONE && offset % (2 * MIB) != 0)
                        .forEach(offset -> pool.give(offset, share));
            }

            assertThat(pool.usedBytes()).isLessThan(MIB);
            assertThat(pool.take(MIB, share)).isEqualTo(BufferPool.NONE);
            assertThat(takeAll(pool, ChunkShare::forIo)).isEqualTo(58);
        }
    }

    @Test
    void anAddressAtItsLimitStillGetsBuffersInItsOwnChunks() {
        try (BufferPool pool = new BufferPool()) {
            ChunkShare share = ChunkShare.forAdmin();
            ChunkShare other = ChunkShare.forIo();
            int first = pool.take(MIB, other);
            pool.take(MIB, other);
            int own = pool.take(MIB, share);
            int small = pool.take(4096, share);
            pool.take(8192, share);
            pool.give(first, other);

            assertThat(pool.take(MIB, share)).isEqualTo(own + MIB);
            assertThat(pool.take(MIB, share)).isEqualTo(BufferPool.NONE);
            pool.give(small, share);
            assertThat(pool.take(MIB, share)).isEqualTo(first);
        }
    }

    /** Each buffer goes to another address. */
    private static int takeAll(BufferPool pool, Supplier<ChunkShare> shares) {
        int count = 0;
        while (pool.take(MIB, shares.get()) != BufferPool.NONE) {
            count++;
        }
        return count;
    }
}
