package io.nvmeof.target.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.target.protocol.auth.Credentials;
import io.nvmeof.target.protocol.auth.DhchapException;
import io.nvmeof.target.protocol.auth.DhchapKey;
import io.nvmeof.target.protocol.auth.HostExchange;
import io.nvmeof.target.server.model.HostRule;
import io.nvmeof.target.spec.AuthenticationCommands;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.Property;
import io.nvmeof.target.spec.Sqe;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * DH-HMAC-CHAP between our host and a controller, with messages changed, cut, repeated and sent out of turn in both
 * directions. Neither end may be convinced by one that lacks the key.
 */
public final class AuthenticationFuzzer {
    private static final String CONTROLLER_KEY = "DHHC-1:01:mP4JMfw2+TqzDIrnu+UZn/xpz68m5S0L4h2u1Sm/s9imE3h0:";
    private static final int ENTRIES = 32;
    private static final int MAX_STEPS = 24;
    private static final int STEPS_WITH_GROUP = 4;
    /** The fields of a message, and the start of its values. */
    private static final int DAMAGED_BYTES = 96;

    private static final Rig RIG = new Rig(_ -> false);

    private final List<byte[]> seen = new ArrayList<>();
    private final Input input;
    private final boolean hostHasKey;
    private final boolean isMutual;
    private final boolean controllerHasKey;
    private HostQueue queue;
    private HostExchange exchange;
    private int stage;
    private boolean hasReplied;

    private AuthenticationFuzzer(Input input) {
        this.input = input;
        hostHasKey = !input.oneIn(3);
        isMutual = input.oneIn(2);
        controllerHasKey = !input.oneIn(4);
    }

    public static void fuzzerTestOneInput(byte[] bytes) {
        RIG.run(new AuthenticationFuzzer(new Input(bytes))::play);
    }

    private void play() {
        String wrongKey = input.oneIn(2) ? null : Rig.KEY;
        String hash = input.oneOf(List.of("sha256", "sha384", "sha512"));
        // Rarely with a real group, whose arithmetic would take all the time.
        String group = input.oneIn(64) ? null : "null";
        HostRule rule = new HostRule(Rig.HOST_NQN, Rig.KEY, controllerHasKey ? CONTROLLER_KEY : wrongKey, hash, group);
        var _ = RIG.subsystem.setHosts(false, List.of(rule));
        connect();
        for (int left = group == null ? STEPS_WITH_GROUP : MAX_STEPS; left > 0 && input.hasMore(); left--) {
            step();
        }
        checkAdmission();
        queue.close();
        RIG.settle();
    }

    private void connect() {
        queue = new VerbsQueue(RIG, 0, ENTRIES, PathMtu.MTU_4096);
        HostQueue.Sent connect = execute(Capsule.connect(Input.WELL_BEHAVED, 0, ENTRIES, ConnectData.ANY_CONTROLLER));
        assertThat(connect.result & Commands.Connect.AUTHENTICATION_REQUIRED).isNotZero();
        stage = 0;
        hasReplied = false;
    }

    private void step() {
        switch (input.below(16)) {
            case 10 -> stage = 0;
            case 11 -> checkAdmission();
            case 12 -> RIG.pass(input.pause());
            case 13 -> {
                byte[] old = seen.isEmpty() ? new byte[1] : input.oneOf(seen.reversed());
                queue.send(message(FabricsType.AUTHENTICATION_SEND, changed(old)), input);
            }
            case 14 -> queue.send(message(FabricsType.AUTHENTICATION_RECEIVE, new byte[input.below(200)]), input);
            case 15 -> {
                queue.close();
                connect();
            }
            default -> advance();
        }
    }

    private void advance() {
        try {
            switch (stage++) {
                case 0 -> {
                    exchange = new HostExchange(new Credentials(
                            Rig.HOST_NQN,
                            Rig.NQN,
                            DhchapKey.parse(hostHasKey ? Rig.KEY : CONTROLLER_KEY),
                            isMutual ? DhchapKey.parse(CONTROLLER_KEY) : null));
                    send(exchange.negotiate());
                }
                case 1 -> {
                    send(exchange.reply(receive()));
                    hasReplied = true;
                }
                default -> conclude();
            }
        } catch (DhchapException error) {
            stage = 0;
            exchange.failure(error).ifPresent(this::send);
        }
    }

    private void conclude() throws DhchapException {
        stage = 0;
        Optional<byte[]> last = exchange.conclude(receive());
        assertThat(!isMutual || controllerHasKey)
                .as("only a controller with the key is believed")
                .isTrue();
        last.ifPresent(this::send);
    }

    private void checkAdmission() {
        Sqe sqe = Commands.Properties.encodeGet(Sqe.allocate(), Property.CAP);
        if (execute(Capsule.of(sqe, 0)).succeeded()) {
            assertThat(hostHasKey && hasReplied)
                    .as("only a host that proved its key is served")
                    .isTrue();
        }
    }

    private void send(byte[] message) {
        seen.add(message);
        execute(message(FabricsType.AUTHENTICATION_SEND, changed(message)));
    }

    private byte[] receive() {
        Capsule capsule = message(FabricsType.AUTHENTICATION_RECEIVE, new byte[HostExchange.RECEIVE_BYTES]);
        seen.add(execute(capsule).data.toArray(ValueLayout.JAVA_BYTE));
        return changed(seen.getLast());
    }

    private byte[] changed(byte[] message) {
        byte[] copy = Arrays.copyOf(message, input.oneIn(16) ? input.below(message.length + 2) : message.length);
        if (input.oneIn(6)) {
            int length = Math.min(copy.length, input.oneOf(16, DAMAGED_BYTES, Short.MAX_VALUE));
            input.damage(new UnsafeBuffer(copy), length, ByteOrder.LITTLE_ENDIAN);
        }
        return copy;
    }

    private static Capsule message(int fabricsType, byte[] data) {
        Sqe sqe = AuthenticationCommands.encode(Sqe.allocate(), fabricsType, data.length);
        return new Capsule(sqe, MemorySegment.ofArray(data));
    }

    private HostQueue.Sent execute(Capsule capsule) {
        HostQueue.Sent command = queue.send(capsule, Input.WELL_BEHAVED);
        RIG.settle();
        return command;
    }
}
