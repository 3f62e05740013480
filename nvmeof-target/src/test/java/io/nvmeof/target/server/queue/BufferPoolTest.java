package io.nvmeof.target.server.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BufferPoolTest {
    private static final int MIB = 1 << 20;

    @AutoClose
    private final BufferPool pool = new BufferPool(128 * MIB);

    @Test
    void buffersNeverOverlapAndAllMemoryComesBack() {
        SplittableRandom random = new SplittableRandom(1);
        TreeMap<Integer, Integer> lengthsByOffset = new TreeMap<>();
        List<ChunkShare> shares = List.of(new ChunkShare(pool), new ChunkShare(pool), new ChunkShare(pool));
        List<BufferPool.Reach> reaches = List.of(pool.forAdmin, pool.forLightIo, pool.forHeavyIo);
        Map<Integer, ChunkShare> holders = new HashMap<>();
        for (int step = 0; step < 50_000; step++) {
            int bytes = 1 + random.nextInt((2 * MIB) >> random.nextInt(12));
            ChunkShare share = shares.get(random.nextInt(shares.size()));
            BufferPool.Reach reach = reaches.get(random.nextInt(reaches.size()));
            int offset = random.nextInt(5) < 4 ? pool.take(bytes, share, reach) : BufferPool.NONE;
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
        assertThat(shares).allMatch(share -> share.chunkCount() == 0);
        assertThat(takeAll(pool.forAdmin)).isEqualTo(128);
    }

    @Test
    void heavyIoLeavesRoomForLightIoAndThatForAdminCommands() {
        assertThat(takeAll(pool.forHeavyIo)).isEqualTo(78);
        assertThat(takeAll(pool.forLightIo)).isEqualTo(38);
        assertThat(takeAll(pool.forAdmin)).isEqualTo(12);
    }

    @Test
    void anAddressThatKeepsOneBufferInEachChunkLeavesMostOfThemToOthers() {
        ChunkShare share = new ChunkShare(pool);
        for (int bytes = 4096; bytes <= MIB; bytes *= 2) {
            List<Integer> taken = new ArrayList<>();
            for (int i = 0; i < 16 * MIB / bytes; i++) {
                taken.add(pool.take(bytes, share, pool.forHeavyIo));
            }
            taken.stream()
                    .filter(offset -> offset != BufferPool.NONE && offset % (2 * MIB) != 0)
                    .forEach(offset -> pool.give(offset, share));
        }

        assertThat(pool.usedBytes()).isLessThan(MIB);
        assertThat(pool.take(MIB, share, pool.forHeavyIo)).isEqualTo(BufferPool.NONE);
        assertThat(takeAll(pool.forLightIo)).isEqualTo(78);
    }

    @Test
    void anAddressAtItsLimitStillGetsBuffersInItsOwnChunks() {
        ChunkShare share = new ChunkShare(pool);
        ChunkShare other = new ChunkShare(pool);
        int first = pool.take(MIB, other, pool.forLightIo);
        pool.take(MIB, other, pool.forLightIo);
        int own = pool.take(MIB, share, pool.forAdmin);
        int small = pool.take(4096, share, pool.forAdmin);
        pool.take(8192, share, pool.forAdmin);
        pool.give(first, other);

        assertThat(pool.take(MIB, share, pool.forAdmin)).isEqualTo(own + MIB);
        assertThat(pool.take(MIB, share, pool.forAdmin)).isEqualTo(BufferPool.NONE);
        pool.give(small, share);
        assertThat(pool.take(MIB, share, pool.forAdmin)).isEqualTo(first);
    }

    /** Each buffer goes to another address. Returns how many MiB they took. */
    private int takeAll(BufferPool.Reach reach) {
        int count = 0;
        while (pool.take(MIB, new ChunkShare(pool), reach) != BufferPool.NONE) {
            count++;
        }
        return count;
    }
}
