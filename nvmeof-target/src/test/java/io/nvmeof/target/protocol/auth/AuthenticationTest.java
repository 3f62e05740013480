package io.nvmeof.target.protocol.auth;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.local.LocalNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.host.RawQueue;
import io.nvmeof.target.server.LoopTarget;
import io.nvmeof.target.server.model.HostRule;
import io.nvmeof.target.spec.AuthenticationCommands;
import io.nvmeof.target.spec.Cns;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.Property;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The initiator against the target, in virtual time. */
final class AuthenticationTest {
    private static final String NQN = "nqn.2026-01.io.example:secret";
    private static final String HOST = "nqn.2026-01.io.example:host";
    private static final HostOptions NO_KEY =
            HostOptions.DEFAULT.withHostNqn(HOST).withIoQueues(2).withoutReconnect();
    private static final int REFUSED = Status.AUTHENTICATION_REQUIRED | Status.DO_NOT_RETRY;

    private final VirtualTime time = new VirtualTime();
    private final Loop loop = time.newLoop();
    private final LocalNetwork network = new LocalNetwork();
    private final LoopTarget target = new LoopTarget(loop);
    private final Endpoint endpoint = target.listen(attach("192.0.2.1"), Endpoint.DEFAULT_PORT);
    private final Initiator initiator = Initiator.on(attach("192.0.2.2"), time);
    private final BlockDevice disk;

    AuthenticationTest() throws IOException {
        disk = Images.memory(1 << 20, 512);
        target.addSubsystem(NQN, List.of(disk));
        setKeys(Keys.PLAIN, Keys.SHA384);
    }

    @AfterEach
    void everythingDrains() throws IOException {
        initiator.close();
        assertThat(time.runUntil(target.close()::isDone, Duration.ofMinutes(1))).isTrue();
        disk.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHostWithItsKeyStaysConnected(boolean mutual) throws IOException {
        Controller controller = connect(Keys.PLAIN, mutual ? Keys.SHA384 : null);
        time.runFor(Duration.ofMinutes(2));
        expectService(controller);
    }

    @Test
    void eachMistakeIsNamed() {
        assertThatThrownBy(() -> initiator.connect(endpoint, NQN, NO_KEY))
                .hasMessageContaining("requires authentication");
        assertThatThrownBy(() -> connect(Keys.SHA256, null)).hasMessageContaining("a wrong or missing key");
        assertThatThrownBy(() -> connect(Keys.PLAIN, Keys.SHA256))
                .hasMessageContaining("does not know the controller key");
        setKeys(Keys.PLAIN, null);
        assertThatThrownBy(() -> connect(Keys.PLAIN, Keys.SHA384)).hasMessageContaining("a wrong or missing key");
        setKeys(null, null);
        assertThatThrownBy(() -> connect(Keys.PLAIN, Keys.SHA384))
                .hasMessageContaining("cannot prove the controller key");
    }

    @Test
    void aKeyThatTheTargetCannotReadAdmitsNobody() {
        setKeys("DHHC-1:00:AAAA:", null);
        assertThatThrownBy(() -> connect(Keys.PLAIN, null)).hasMessageContaining("during authentication");
    }

    @Test
    void anAdminQueueDoesNothingElseAndHasThirtySeconds() throws IOException {
        RawQueue queue = rawQueue(0, ConnectData.ANY_CONTROLLER);
        assertThat(queue.execute(new Command().getProperty(Property.CAP)).status())
                .isEqualTo(REFUSED);
        assertThat(queue.execute(new Command().identify(Cns.CONTROLLER, 0)).status())
                .isEqualTo(REFUSED);
        time.runFor(Duration.ofSeconds(29));
        assertThat(send(queue, newExchange(Keys.PLAIN).negotiate())).isZero();
        assertThat(queue.whenEnded()).isNotDone();
        time.runFor(Duration.ofSeconds(2));
        assertThat(queue.whenEnded()).isDone();
    }

    @Test
    void anIoQueueNeedsItsOwnProofAndItsFailureSparesTheController() throws IOException, DhchapException {
        Controller controller =
                initiator.connect(endpoint, NQN, NO_KEY.withIoQueues(0).withDhchapKeys(Keys.PLAIN, null));
        RawQueue queue = rawQueue(1, controller.info().controllerId());
        Command flush = new Command().flush(controller.namespace(1));
        assertThat(queue.execute(flush).status()).isEqualTo(REFUSED);

        HostExchange impostor = newExchange(Keys.SHA256);
        send(queue, impostor.negotiate());
        send(queue, impostor.reply(receive(queue)));
        receive(queue);
        assertThat(queue.execute(flush).status()).isEqualTo(REFUSED);
        assertThat(Status.code(send(queue, impostor.negotiate()))).isEqualTo(Status.COMMAND_SEQUENCE_ERROR);
        time.runFor(Duration.ofSeconds(3));
        assertThat(queue.whenEnded()).isDone();
        controller
                .adminQueue()
                .execute(new Command().identify(Cns.CONTROLLER, 0))
                .check();
    }

    @Test
    void aKeyCanChangeWhileTheHostIsConnected() throws IOException {
        Controller controller = connect(Keys.PLAIN, Keys.SHA384);
        setKeys(Keys.SHA512, Keys.SHA256);
        expectService(controller);
        controller.reauthenticate(Keys.SHA512, Keys.SHA256);
        time.runFor(Duration.ofMinutes(2));
        expectService(controller);

        assertThatThrownBy(() -> controller.reauthenticate(Keys.PLAIN, null))
                .hasMessageContaining("a wrong or missing key");
        time.runFor(Duration.ofSeconds(3));
        assertThat(controller.whenEnded()).isDone();
    }

    private ConnectionManager attach(String address) {
        return new ConnectionManager(SoftDevice.open(loop, network.attach(Gid.parse(address))));
    }

    private void setKeys(@Nullable String hostKey, @Nullable String controllerKey) {
        HostRule rule = new HostRule(HOST, hostKey, controllerKey, null, null);
        CompletableFuture<Void> done =
                requireNonNull(target.registry().subsystem(NQN)).setHosts(false, List.of(rule));
        assertThat(time.runUntil(done::isDone, Duration.ofSeconds(1))).isTrue();
    }

    private Controller connect(String hostKey, @Nullable String controllerKey) throws IOException {
        return initiator.connect(endpoint, NQN, NO_KEY.withDhchapKeys(hostKey, controllerKey));
    }

    private RawQueue rawQueue(int queueId, int controllerId) throws IOException {
        RawQueue queue = initiator.openRawQueue(endpoint, queueId, 32, NO_KEY);
        ConnectData data = new ConnectData(NO_KEY.hostId(), controllerId, NQN, HOST);
        long result = queue.execute(new Command().connect(queueId, 31, 0, data))
                .check()
                .result();
        assertThat(result & Commands.Connect.AUTHENTICATION_REQUIRED).isNotZero();
        return queue;
    }

    private static HostExchange newExchange(String hostKey) {
        return new HostExchange(new Credentials(HOST, NQN, DhchapKey.parse(hostKey), null));
    }

    private static int send(RawQueue queue, byte[] message) throws IOException {
        return queue.execute(command(FabricsType.AUTHENTICATION_SEND, message)).status();
    }

    private static byte[] receive(RawQueue queue) throws IOException {
        Command command = command(FabricsType.AUTHENTICATION_RECEIVE, new byte[HostExchange.RECEIVE_BYTES]);
        return queue.execute(command).check().data().toArray(ValueLayout.JAVA_BYTE);
    }

    private static Command command(int fabricsType, byte[] data) {
        Command command = new Command().data(Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, data));
        AuthenticationCommands.encode(command.sqe(), fabricsType, data.length);
        return command;
    }

    private static void expectService(Controller controller) throws IOException {
        assertThat(controller.ioQueues()).hasSize(2);
        for (int queue = 0; queue < 2; queue++) {
            Command flush = new Command().flush(controller.namespace(1));
            assertThat(controller.ioQueues().get(queue).execute(flush).status()).isZero();
        }
    }
}
