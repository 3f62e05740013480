package io.nvmeof.target.protocol.auth;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.loop.Reactor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

final class AuthWorkerTest {
    @Test
    void aFloodOfJobsHoldsUpNoReactorAndDelaysAnotherClientByOneJob() {
        CompletableFuture<Boolean> gate = new CompletableFuture<>();
        List<String> served = new CopyOnWriteArrayList<>();
        List<CompletableFuture<Boolean>> jobs = new ArrayList<>();
        try (Reactor reactor = Reactor.start("auth-worker-test")) {
            reactor.await(() -> {
                jobs.add(AuthWorker.run(reactor, "gate", gate::join));
                for (int i = 0; i < 1000; i++) {
                    jobs.add(AuthWorker.run(reactor, "flood", () -> served.add("flood")));
                }
                jobs.add(AuthWorker.run(reactor, "other", () -> served.add("other")));
            });

            assertThat(reactor.call(served::size)).isZero();
            gate.complete(true);
            jobs.forEach(CompletableFuture::join);
        }

        assertThat(served).hasSize(1001).startsWith("flood", "other");
    }
}
