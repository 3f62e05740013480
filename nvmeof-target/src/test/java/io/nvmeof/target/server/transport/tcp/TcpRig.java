package io.nvmeof.target.server.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.embed.EmbeddedTarget;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.Cqe;
import io.nvmeof.target.spec.Property;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.agrona.concurrent.UnsafeBuffer;

/** A target with a RAM disk on a free port, and an enabled controller to which raw hosts add queues. */
final class TcpRig implements AutoCloseable {
    static final String NQN = "nqn.2026-01.io.example:tcp";
    static final int ENTRIES = 64;

    private static final UUID HOST_ID = new UUID(1, 2);

    private final EmbeddedTarget target;
    private final List<RawHost> hosts = new ArrayList<>();
    private final RawHost admin;
    private final int controllerId;
    private int lastQueueId;

    TcpRig() throws IOException {
        target = EmbeddedTarget.builder()
                .nqn(NQN)
                .memory(8 << 20)
                .reactors(2)
                .listen(Transport.TCP)
                .start();
        admin = socket();
        admin.initialize(0, 0);
        controllerId =
                (int) connect(admin, NQN, 0, ConnectData.ANY_CONTROLLER, 0).result();
        Sqe enable = Commands.Properties.encodeSet(
                Sqe.allocate(), Property.CC, Property.CC_ENTRY_SIZES | Property.CC_ENABLE);
        assertThat(admin.ask(enable, RawHost.NO_DATA).completion().status()).isZero();
    }

    static Cqe connect(RawHost host, String nqn, int queueId, int controllerId, int attributes) throws IOException {
        byte[] data = new byte[ConnectData.BYTES];
        new ConnectData(HOST_ID, controllerId, nqn, "nqn.2026-01.io.example:host").encode(new UnsafeBuffer(data), 0);
        return host.ask(Commands.Connect.encode(Sqe.allocate(), queueId, ENTRIES - 1, attributes, 0), data)
                .completion();
    }

    RawHost admin() {
        return admin;
    }

    /** A connection on which nothing has been sent. */
    RawHost socket() throws IOException {
        hosts.add(new RawHost(target.endpoint()));
        return hosts.getLast();
    }

    RawHost ioQueue(int digests) throws IOException {
        return ioQueue(digests, 0, 0);
    }

    RawHost ioQueue(int digests, int dataAlignment, int connectAttributes) throws IOException {
        RawHost host = socket();
        host.initialize(digests, dataAlignment);
        assertThat(connect(host, NQN, ++lastQueueId, controllerId, connectAttributes)
                        .status())
                .isZero();
        return host;
    }

    @Override
    public void close() throws IOException {
        target.close();
        for (RawHost host : hosts) {
            host.close();
        }
    }
}
