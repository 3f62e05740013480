package io.nvmeof.target.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import org.junit.jupiter.api.Test;

class QueueQuotaTest {
    private static final InetAddress FIRST = InetAddress.ofLiteral("192.0.2.1");
    private static final InetAddress SECOND = InetAddress.ofLiteral("192.0.2.2");

    private final QueueQuota quota = new QueueQuota(Limits.DEFAULT, 512 << 20);

    @Test
    void oneAddressLeavesHalfOfTheQueuesToOthers() {
        for (int i = 0; i < Limits.DEFAULT.queues() / 2; i++) {
            assertThat(quota.reserve(FIRST, 1, 1)).isEmpty();
        }
        assertThat(quota.reserve(FIRST, 1, 1)).get().asString().contains("4096 queues");
        assertThat(quota.reserve(SECOND, 1, 1)).isEmpty();
        quota.release(FIRST, 1, 1);
        assertThat(quota.reserve(FIRST, 1, 1)).isEmpty();
    }

    @Test
    void deepQueuesStopShortOfTheHeapUntilSomeShrink() {
        assertThat(admittedDeepQueues(FIRST)).isEqualTo(127);
        assertThat(quota.reserve(FIRST, 1024, 1)).get().asString().contains("-Xmx");
        assertThat(admittedDeepQueues(SECOND)).isEqualTo(127);
        assertThat(admittedDeepQueues(InetAddress.ofLiteral("192.0.2.3"))).isZero();

        quota.shrink(FIRST, 1000, 0);
        quota.shrink(FIRST, 1000, 0);
        assertThat(admittedDeepQueues(FIRST)).isOne();
    }

    @Test
    void oneAddressLeavesHalfOfTheMemoryToOthers() {
        long half = Limits.DEFAULT.capsuleMemoryBytes() / 2;
        assertThat(quota.reserve(FIRST, 1, half)).isEmpty();
        assertThat(quota.reserve(FIRST, 1, 1)).get().asString().contains("capsule memory");
        assertThat(quota.reserve(SECOND, 1, half)).isEmpty();
    }

    private int admittedDeepQueues(InetAddress address) {
        int count = 0;
        while (quota.reserve(address, 1024, 1).isEmpty()) {
            count++;
        }
        return count;
    }
}
