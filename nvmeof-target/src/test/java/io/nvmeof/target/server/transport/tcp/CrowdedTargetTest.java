package io.nvmeof.target.server.transport.tcp;

import static io.nvmeof.target.server.transport.tcp.RawHost.NO_DATA;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.app.cli.Main;
import io.nvmeof.target.embed.EmbeddedTarget;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Nqn;
import io.nvmeof.target.spec.Property;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Transport;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** More is asked of a target on real sockets than it has. Every host comes from the same address. */
final class CrowdedTargetTest {
    private static final String NQN = TcpRig.NQN;
    private static final HostOptions OPTIONS = HostOptions.DEFAULT.withoutReconnect();

    private final List<RawHost> hosts = new ArrayList<>();

    @AfterEach
    void close() throws IOException {
        for (RawHost host : hosts) {
            host.close();
        }
    }

    @Test
    void aHostWithManyCpusGetsEveryQueueThatItIsGranted() throws IOException {
        List<Integer> granted = new ArrayList<>();
        try (EmbeddedTarget target = serve(128);
                Initiator initiator = Initiator.open()) {
            HostOptions likeLinux = OPTIONS.withIoQueues(192).withQueueDepth(127);
            while (granted.size() < 6) {
                granted.add(initiator
                        .connect(target.endpoint(), NQN, likeLinux)
                        .ioQueues()
                        .size());
            }
        }

        assertThat(granted.getLast()).isBetween(1, 191);
    }

    /** The smaller pool cannot give each of them a buffer, so they are dropped. */
    @ParameterizedTest
    @ValueSource(ints = {128, 32})
    void aBystanderIsServedBesideHostsThatNeverRead(int bufferMib) throws IOException {
        try (EmbeddedTarget target = serve(bufferMib);
                Initiator initiator = Initiator.open()) {
            List<RawHost> deaf = new ArrayList<>();
            while (deaf.size() < 24) {
                deaf.add(ioQueueOfNewController(target.endpoint()));
            }
            for (RawHost host : deaf) {
                for (int id = 0; id < 32; id++) {
                    host.send(host.capsule(RawHost.io(IoOpcode.READ, id, 0, Limits.MAX_TRANSFER_BYTES), NO_DATA));
                }
            }

            Controller bystander = initiator.connect(target.endpoint(), NQN, OPTIONS);
            for (int i = 0; i < 20; i++) {
                bystander.namespace(1).read(0, Arena.ofAuto().allocate(4096 << (i % 8)));
            }

            assertThat(bystander.reconnectCount()).isZero();
        }
    }

    @Test
    void nearTheLimitOnOpenFilesAHostIsRefusedAtOnce(@TempDir Path folder) throws Exception {
        Path log = folder.resolve("log");
        Process serve = serveWithOpenFiles(256, log);
        try {
            Endpoint endpoint = readyEndpoint(serve);
            while (isAdmitted(endpoint)) {
                assertThat(hosts).hasSizeLessThan(256);
            }

            assertThat(hosts).hasSizeGreaterThan(64);
            assertThat(Path.of("/proc/" + serve.pid() + "/fd").toFile().list()).hasSizeLessThan(256 - 16);
        } finally {
            serve.destroy();
            serve.waitFor();
        }
        assertThat(log).content().contains("ulimit -n");
    }

    private static EmbeddedTarget serve(long bufferMib) throws IOException {
        return EmbeddedTarget.builder()
                .nqn(NQN)
                .memory(8 << 20)
                .bufferMemory(bufferMib << 20)
                .listen(Transport.TCP)
                .start();
    }

    private static Process serveWithOpenFiles(int limit, Path log) throws IOException {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -n " + limit + " && exec \"$@\"", "sh"));
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        command.addAll(List.of("serve", "--backend", "memory", "--size", "1M", "--listen", "tcp://127.0.0.1:0"));
        return new ProcessBuilder(command).redirectError(log.toFile()).start();
    }

    private static Endpoint readyEndpoint(Process serve) {
        return serve.inputReader()
                .lines()
                .filter(line -> line.startsWith("ready"))
                .flatMap(line -> Pattern.compile("tcp://[0-9.:]+").matcher(line).results())
                .map(MatchResult::group)
                .map(Endpoint::parse)
                .findFirst()
                .orElseThrow();
    }

    /** A host that is left waiting times out instead. */
    private boolean isAdmitted(Endpoint endpoint) throws IOException {
        try {
            queue(endpoint, 0, ConnectData.ANY_CONTROLLER, Nqn.DISCOVERY);
            return true;
        } catch (EOFException | SocketException _) {
            return false;
        }
    }

    private RawHost ioQueueOfNewController(Endpoint endpoint) throws IOException {
        int controllerId = queue(endpoint, 0, ConnectData.ANY_CONTROLLER, NQN);
        Sqe enable = Commands.Properties.encodeSet(
                Sqe.allocate(), Property.CC, Property.CC_ENTRY_SIZES | Property.CC_ENABLE);
        assertThat(hosts.getLast().ask(enable, NO_DATA).completion().status()).isZero();
        queue(endpoint, 1, controllerId, NQN);
        return hosts.getLast();
    }

    /** Adds a host with a connected queue, and returns its controller's ID. */
    private int queue(Endpoint endpoint, int queueId, int controllerId, String nqn) throws IOException {
        hosts.add(new RawHost(endpoint));
        hosts.getLast().initialize(0, 0);
        return (int)
                TcpRig.connect(hosts.getLast(), nqn, queueId, controllerId, 0).result();
    }
}
