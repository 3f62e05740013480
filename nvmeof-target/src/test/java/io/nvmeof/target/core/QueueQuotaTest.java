package io.nvmeof.target.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import org.junit.jupiter.api.Test;

class QueueQuotaTest {
    private static final InetAddress FIRST = InetAddress.ofLiteral("192.0.2.1");
    private static final InetAddress SECOND = InetAddress.ofLiteral("192.0.2.2");

    private final QueueQuota quota = new QueueQuota(Limits.DEFAULT);

    @Test
    void oneAddressLeavesHalfOfTheQueuesToOthers() {
        for (int i = 0; i < Limits.DEFAULT.queues() / 2; i++) {
            assertThat(quota.reserve(FIRST, 1)).isEmpty();
        }
        assertThat(quota.reserve(FIRST, 1)).get().asString().contains("4096 queues");
        assertThat(quota.reserve(SECOND, 1)).isEmpty();
        quota.release(FIRST, 1);
        assertThat(quota.reserve(FIRST, 1)).isEmpty();
    }

    @Test
    void oneAddressLeavesHalfOfTheMemoryToOthers() {
        long half = Limits.DEFAULT.capsuleMemoryBytes() / 2;
        assertThat(quota.reserve(FIRST, half)).isEmpty();
        assertThat(quota.reserve(FIRST, 1)).get().asString().contains("capsule memory");
        assertThat(quota.reserve(SECOND, half)).isEmpty();
    }
}
