package io.nvmeof.rdma.cm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.cm.CloseReason.Kind;
import io.nvmeof.rdma.engine.DeviceOptions;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.simulated.Impairments;
import io.nvmeof.rdma.link.simulated.SimulatedNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.ManagementPort;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionManagerTest {
    private static final int PORT = 4420;
    private static final Duration LONG = Duration.ofSeconds(30);

    private final VirtualTime time = new VirtualTime();
    private final SimulatedNetwork network = new SimulatedNetwork(time, 1);
    private final Side client = new Side("2001:db8::2");
    private final Side server = new Side("2001:db8::1");

    private final class Side implements ConnectionHandler {
        final ConnectionManager manager;
        final ProtectionDomain domain;
        final List<Connection> established = new ArrayList<>();
        final List<CloseReason> closed = new ArrayList<>();
        final List<QueuePair> queuePairs = new ArrayList<>();

        Side(String address) {
            Loop loop = time.newLoop();
            DeviceOptions sameNumbers = DeviceOptions.defaults().withSeed(1);
            manager =
                    new ConnectionManager(SoftDevice.open(loop, network.attach(loop, Gid.parse(address)), sameNumbers));
            domain = manager.device().allocateProtectionDomain();
        }

        QueuePair newQueuePair() {
            CompletionQueue completions = manager.device().createCompletionQueue(() -> {});
            queuePairs.add(domain.createQueuePair(QueuePairOptions.of(completions, 1, 1)));
            return queuePairs.getLast();
        }

        Connection connect(int port) {
            ConnectOptions options =
                    ConnectOptions.DEFAULT.withPrivateData(text("ask")).withMaxMtu(PathMtu.MTU_512);
            return manager.connect(server.manager.device().address(), port, newQueuePair(), options, this);
        }

        @Override
        public void onEstablished(Connection connection) {
            established.add(connection);
        }

        @Override
        public void onClosed(Connection connection, CloseReason reason) {
            closed.add(reason);
        }
    }

    @BeforeEach
    void listen() {
        server.manager.listen(PORT, request -> request.accept(server.newQueuePair(), text("yes"), server));
    }

    @Test
    void bothEndsLearnEachOthersDataAndHearOfTheEnd() {
        Connection connection = client.connect(PORT);
        time.runFor(LONG);
        assertThat(connection.privateData().getStringWithoutLengthAscii(0, 3)).isEqualTo("yes");
        assertThat(server.established.getFirst().privateData().getStringWithoutLengthAscii(0, 3))
                .isEqualTo("ask");
        assertThat(server.established.getFirst().pathMtu()).isEqualTo(PathMtu.MTU_512);

        connection.disconnect();
        connection.disconnect();
        time.runFor(LONG);
        assertThat(client.closed).extracting(CloseReason::kind).containsExactly(Kind.LOCAL);
        assertThat(server.closed).extracting(CloseReason::kind).containsExactly(Kind.REMOTE);
        assertThat(server.queuePairs.getFirst().state()).isEqualTo(QueuePair.State.ERROR);
    }

    @ParameterizedTest
    @ValueSource(ints = {Mad.REQUEST, Mad.REPLY, Mad.READY_TO_USE, Mad.DISCONNECT_REQUEST, Mad.DISCONNECT_REPLY})
    void anyMessageMayBeLostOrRepeated(int attribute) {
        AtomicInteger losses = new AtomicInteger(3);
        network.impair(Impairments.NONE.withDuplication(1));
        network.dropIf(frame -> attributeOf(frame) == attribute && losses.getAndDecrement() > 0);
        Connection connection = client.connect(PORT);
        time.runFor(LONG);
        connection.disconnect();
        time.runFor(LONG);
        assertThat(losses).hasNegativeValue();
        assertThat(server.queuePairs).hasSize(1);
        assertThat(server.established).hasSize(1);
        assertThat(client.established).hasSize(1);
        assertThat(server.closed).extracting(CloseReason::kind).containsExactly(Kind.REMOTE);
    }

    @Test
    void aFirstPacketStandsInForReadyToUse() {
        network.dropIf(frame -> attributeOf(frame) == Mad.READY_TO_USE);
        client.connect(PORT);
        client.queuePairs.getFirst().postSend(new WorkRequest().write(1, 0, 0));
        time.runFor(Duration.ofMillis(1));
        assertThat(server.established).hasSize(1);
    }

    @Test
    void aRefusalCarriesItsReason() {
        List<String> refusals = new ArrayList<>();
        server.manager.observeRefusals((_, cause) -> refusals.add(cause));
        server.manager.listen(1, request -> request.reject(text("no")));
        client.connect(1);
        client.connect(2);
        time.runFor(LONG);
        assertThat(client.closed).extracting(CloseReason::kind).containsExactly(Kind.REJECTED, Kind.REJECTED);
        assertThat(client.closed.get(0).privateData().getStringWithoutLengthAscii(0, 2))
                .isEqualTo("no");
        assertThat(client.closed.get(1).message()).isEqualTo("nothing listens on that port");
        assertThat(refusals).containsExactly("nothing listens on port 2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"long reply", "long refusal", "used queue pair"})
    void anAnswerThatThrowsStillRefusesThePeer(String mistake) {
        client.connect(PORT);
        time.runFor(LONG);
        server.manager.listen(
                1,
                request -> assertThatIllegalArgumentException().isThrownBy(() -> {
                    switch (mistake) {
                        case "long reply" -> request.accept(server.newQueuePair(), text("x".repeat(197)), server);
                        case "long refusal" -> request.reject(text("x".repeat(149)));
                        default -> request.accept(server.queuePairs.getFirst(), text(""), server);
                    }
                }));
        client.connect(1);
        time.runFor(Duration.ofMillis(1));
        assertThat(client.closed).extracting(CloseReason::kind).containsExactly(Kind.REJECTED);
    }

    @Test
    void aForeignServiceIsNotCalledAPort() {
        List<String> refusals = new ArrayList<>();
        server.manager.observeRefusals((_, cause) -> refusals.add(cause));
        RdmaDevice device = client.manager.device();
        Mad forServiceZero = new Mad(Mad.REQUEST, 1, 1, 0);
        device.managementPort().send(device.address(), server.manager.device().address(), forServiceZero.bytes());
        time.runFor(LONG);
        assertThat(refusals).containsExactly("it asked for a service outside the RDMA CM's TCP ports");
    }

    @Test
    void aHalfOpenConnectionEndsOnBothSides() {
        AtomicInteger packets = new AtomicInteger();
        network.dropIf(_ -> packets.getAndIncrement() > 0);
        client.connect(PORT);
        time.runFor(Duration.ofSeconds(5));
        assertThat(client.closed).extracting(CloseReason::kind).containsExactly(Kind.UNREACHABLE);
        time.runFor(Duration.ofSeconds(6));
        assertThat(server.closed).extracting(CloseReason::kind).containsExactly(Kind.UNREACHABLE);
    }

    @Test
    void aRebootedPeerReplacesItsOldConnection() {
        client.connect(PORT);
        time.runFor(LONG);
        network.dropIf(_ -> true);
        client.manager.device().close();
        network.dropIf(_ -> false);
        new Side("2001:db8::2").connect(PORT);
        time.runFor(LONG);
        assertThat(server.established).hasSize(2);
        assertThat(server.closed)
                .singleElement()
                .extracting(CloseReason::message)
                .asString()
                .contains("reboot");
    }

    @Test
    void privateDataEndsInZerosAndNotInAnEarlierMessage() {
        server.manager.listen(1, request -> request.accept(server.newQueuePair(), text("x".repeat(196)), server));
        client.connect(1);
        time.runFor(LONG);

        Connection connection = client.connect(PORT);
        time.runFor(LONG);

        assertThat(connection.privateData().getStringWithoutLengthAscii(0, 196)).isEqualTo("yes" + "\0".repeat(193));
    }

    @ParameterizedTest
    @ValueSource(ints = {Mad.READY_TO_USE, Mad.REJECT, Mad.DISCONNECT_REQUEST})
    void aStrangerCannotSpeakInAnothersHandshake(int attribute) {
        network.dropIf(frame -> frame.isFrom(client.manager.device().address()) && attributeOf(frame) != Mad.REQUEST);
        Connection connection = client.connect(PORT);
        time.runFor(Duration.ofMillis(1));
        Mad forged = new Mad(attribute, 1, connection.localId(), connection.remoteId());
        forged.setDisconnectedQueuePair(connection.remoteQueuePair());
        ManagementPort port = new Side("2001:db8::9").manager.device().managementPort();

        port.send(Gid.parse("2001:db8::9"), connection.remoteAddress(), forged.bytes());
        time.runFor(Duration.ofMillis(1));

        assertThat(server.queuePairs.getFirst().state()).isEqualTo(QueuePair.State.READY_TO_RECEIVE);
    }

    @Test
    void aStrangerCannotEndAnothersConnection() {
        Connection connection = client.connect(PORT);
        time.runFor(LONG);
        Mad forged = new Mad(Mad.DISCONNECT_REQUEST, 1, connection.localId(), connection.remoteId());
        forged.setDisconnectedQueuePair(connection.remoteQueuePair());
        RdmaDevice stranger = new Side("2001:db8::9").manager.device();
        stranger.managementPort().send(stranger.address(), connection.remoteAddress(), forged.bytes());
        time.runFor(LONG);
        assertThat(server.closed).isEmpty();
    }

    private static int attributeOf(Frame frame) {
        if (frame.payloadLength() != ManagementPort.MAD_BYTES) {
            return 0;
        }
        return new Mad(new UnsafeBuffer(frame.payload().asByteBuffer())).attribute();
    }

    private static DirectBuffer text(String text) {
        return new UnsafeBuffer(text.getBytes(StandardCharsets.US_ASCII));
    }
}
