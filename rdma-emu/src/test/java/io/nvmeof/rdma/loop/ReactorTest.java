package io.nvmeof.rdma.loop;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ReactorTest {
    @Test
    void aTaskThatAlwaysFailsStopsNeitherTheOthersNorTheThread() {
        CompletableFuture<Boolean> flushed = new CompletableFuture<>();
        Task failing = _ -> {
            throw new AssertionError("on purpose");
        };
        Task sound = new Task() {
            @Override
            public int poll(long nowNs) {
                return 0;
            }

            @Override
            public int flush(long nowNs) {
                flushed.complete(true);
                return 0;
            }
        };

        try (Reactor reactor = Reactor.start("failing")) {
            reactor.await(() -> {
                reactor.add(failing);
                reactor.add(sound);
            });

            assertThat(flushed).succeedsWithin(Duration.ofMinutes(1));
            assertThat(reactor.call(reactor::inLoop)).isTrue();
        }
    }
}
