package io.nvmeof.target.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.protocol.tcp.ByteStream;
import io.nvmeof.target.server.SocketRig;
import io.nvmeof.target.spec.Endpoint;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The real target and the real initiator, each with a {@link ScrambledStream} between its socket and its PDUs. */
class DecoratedStreamTest {
    private static final int KEY = 0x5A;
    private static final HostOptions PLAIN = HostOptions.DEFAULT.withoutReconnect();

    private final SocketRig target;
    private final Initiator initiator = Initiator.open();

    DecoratedStreamTest() throws IOException {
        target = new SocketRig();
    }

    @AfterEach
    void stop() throws IOException {
        initiator.close();
        target.close();
    }

    @ParameterizedTest
    @CsvSource({"512, false", "4096, true", "524288, false", "524288, true"})
    void dataComesBackThroughBothDecorators(int length, boolean digests) throws IOException {
        HostOptions options = PLAIN.withDigests(digests, digests).withDecorator(scrambled(KEY));
        roundTrip(initiator.connect(target.listen(scrambled(KEY)), SocketRig.NQN, options), length);
    }

    @Test
    void bothReactorsServeOthersWhileAHandshakeWaits() throws Exception {
        CountDownLatch waiting = new CountDownLatch(2);
        CompletableFuture<Boolean> gate = new CompletableFuture<>();
        ByteStream.Decorator gated = (socket, loop) -> new ScrambledStream(socket, loop, KEY, () -> {
            waiting.countDown();
            return gate;
        });
        CompletableFuture<Controller> held =
                initiator.connectAsync(target.listen(gated), SocketRig.NQN, PLAIN.withDecorator(gated));
        assertThat(waiting.await(10, TimeUnit.SECONDS)).isTrue();

        roundTrip(initiator.connect(target.listen(ByteStream.Decorator.NONE), SocketRig.NQN, PLAIN), 4096);
        assertThat(held).isNotDone();

        gate.complete(true);
        roundTrip(held.get(10, TimeUnit.SECONDS), 4096);
    }

    @Test
    void aFailedHandshakeGivesItsCause() throws IOException {
        Endpoint undecided =
                target.listen((socket, loop) -> new ScrambledStream(socket, loop, KEY, CompletableFuture::new));
        assertThatThrownBy(() -> initiator.connect(undecided, SocketRig.NQN, PLAIN.withDecorator(scrambled(KEY + 1))))
                .hasMessage("cannot connect to " + undecided + ": its key is wrong");
    }

    @Test
    void aPlainHostCannotUseADecoratedPort() throws IOException {
        Endpoint endpoint = target.listen(scrambled(KEY));
        assertThatThrownBy(() -> initiator.connect(endpoint, SocketRig.NQN, PLAIN))
                .hasMessageStartingWith("cannot connect to " + endpoint);
    }

    private static ByteStream.Decorator scrambled(int key) {
        return (socket, loop) -> new ScrambledStream(socket, loop, key, () -> CompletableFuture.completedFuture(true));
    }

    private static void roundTrip(Controller controller, int length) throws IOException {
        MemorySegment written = InitiatorTest.random(length);
        MemorySegment read = Arena.ofAuto().allocate(length);
        controller.namespace(1).write(0, written);
        controller.namespace(1).read(0, read);
        assertThat(read.mismatch(written)).isEqualTo(-1);
    }
}
