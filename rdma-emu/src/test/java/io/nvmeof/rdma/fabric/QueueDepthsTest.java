package io.nvmeof.rdma.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class QueueDepthsTest {
    @Test
    void agreesWithASortedListOfTheDepths() {
        SplittableRandom random = new SplittableRandom(1);
        long[] sorted = random.ints(1000, 0, 32)
                .mapToLong(bits -> random.nextLong(1L << bits))
                .sorted()
                .toArray();
        QueueDepths depths = new QueueDepths();
        Arrays.stream(sorted).forEach(depths::add);

        assertThat(depths.meanBytes()).isEqualTo(Arrays.stream(sorted).average().orElseThrow());
        for (int eighths = 1; eighths <= 8; eighths++) {
            long exact = sorted[sorted.length * eighths / 8 - 1];
            assertThat(depths.bytesAt(eighths / 8.0)).isBetween(exact, exact + exact / 32);
        }
        assertThat(depths.bytesAt(0.01)).isZero();
        assertThat(depths.bytesAt(1)).isEqualTo(sorted[sorted.length - 1]);
    }
}
