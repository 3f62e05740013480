package io.nvmeof.target.app.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Runs {@link Simulation} over a range of seeds. {@code scripts/simulate} chooses a larger one. */
class SimulationTest {
    private static final long FIRST_SEED = Long.getLong("simulation.first", 0);
    private static final long SEED_COUNT = Long.getLong("simulation.count", 500);

    @Test
    void everyCommandCompletesOnceWithTheRightDataAndEveryBufferComesBack() {
        long resent = 0;
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEED_COUNT; seed++) {
            try {
                resent += Simulation.run(seed);
            } catch (IOException | RuntimeException | AssertionError failure) {
                throw new AssertionError(
                        "seed " + seed + " failed; repeat it with: scripts/simulate 1 " + seed, failure);
            }
        }
        System.out.println(SEED_COUNT + " seeds passed, with " + resent + " packets resent");
        assertThat(resent)
                .as("packets resent, without which nothing was proved")
                .isPositive();
    }
}
