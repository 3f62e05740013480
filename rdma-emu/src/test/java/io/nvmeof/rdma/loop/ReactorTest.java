package io.nvmeof.rdma.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ReactorTest {
    @Test
    void anErrorInACallReachesTheHandlerAsWellAsTheCaller() {
        CompletableFuture<Throwable> handled = new CompletableFuture<>();
        AssertionError error = new AssertionError("on purpose");
        try (Reactor reactor = Reactor.start("failing")) {
            reactor.onError(handled::complete);
            Runnable failing = () -> {
                throw error;
            };

            assertThatThrownBy(() -> reactor.await(failing)).hasCause(error);
            assertThat(handled).succeedsWithin(Duration.ofMinutes(1)).isSameAs(error);
        }
    }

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
