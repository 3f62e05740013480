package io.nvmeof.target.app.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.target.app.api.ApiServer;
import io.nvmeof.target.app.config.ConfigFile;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.server.model.SubsystemConfig;
import io.nvmeof.target.spec.DiscoveryEntry;
import io.nvmeof.target.spec.Endpoint;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManagedTargetTest {
    @TempDir
    Path folder;

    private TargetConfig read(String text) throws IOException {
        return ConfigFile.read(Files.writeString(folder.resolve("t.yaml"), text), List.of())
                .config();
    }

    @Test
    void aHundredSubsystemsWithAThousandNamespacesAreDiscoveredWhole() throws IOException {
        StringBuilder text = new StringBuilder("ports: tcp://127.0.0.1:0\nsubsystems:\n");
        for (int subsystem = 0; subsystem < 100; subsystem++) {
            text.append("- nqn: nqn.2026-01.io.example:s").append(subsystem).append("\n  namespaces:\n");
            for (int nsid = 1; nsid <= 10; nsid++) {
                text.append("  - {backend: memory, size: ").append(nsid).append("M}\n");
            }
        }
        try (ManagedTarget target = ManagedTarget.open(read(text.toString()));
                Initiator initiator = Initiator.open()) {
            target.start();
            Endpoint endpoint = target.endpoints().getFirst();
            Set<String> uuids = new HashSet<>();
            for (DiscoveryEntry entry : initiator.discover(endpoint, HostOptions.DEFAULT)) {
                if (entry.subtype() == DiscoveryEntry.SUBTYPE_NVM) {
                    try (Controller controller = initiator.connect(endpoint, entry.nqn(), HostOptions.DEFAULT)) {
                        controller
                                .namespaces()
                                .forEach(namespace -> uuids.add(namespace.info().uuid()));
                    }
                }
            }
            assertThat(uuids).hasSize(1000);
        }
    }

    @Test
    void aChangeThatFailsLateLeavesNoTrace() throws IOException {
        int freePort;
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            freePort = probe.getLocalPort();
        }
        String start = "subsystems:\n- nqn: a\n  namespaces:\n  - {path: a.img, size: 2M}\n";
        try (ManagedTarget target = ManagedTarget.open(read(start + "ports: []"))) {
            target.start();
            TargetConfig before = target.config();
            String more = "  - {path: b.img, size: 1M}\nports: tcp://127.0.0.1:" + freePort;
            TargetConfig shrinking = read(start.replace("2M", "1M") + more);
            assertThatThrownBy(() -> target.update(_ -> shrinking)).isInstanceOf(IOException.class);
            assertThat(target.config()).isEqualTo(before);
            assertThat(folder.toFile().list()).containsExactlyInAnyOrder("t.yaml", "a.img", "a.img.nvmeof");
            new ServerSocket(freePort, 1, InetAddress.getLoopbackAddress()).close();
        }
    }

    @Test
    void aStartThatFailsCreatesNothing() throws IOException {
        TargetConfig config = read("ports: []\nsubsystems: {nqn: a, namespaces: [{path: a.img, size: 1M}, gone.img]}");
        assertThatThrownBy(() -> ManagedTarget.check(config)).hasMessageContaining("gone.img");
        assertThatThrownBy(() -> ManagedTarget.open(config)).hasMessageContaining("gone.img");
        assertThat(folder.toFile().list()).containsExactly("t.yaml");
    }

    @Test
    void anImageThatWasGrownAndNotSavedIsServedAfterARestart() throws IOException {
        TargetConfig config = read("ports: []\nsubsystems: {nqn: a, namespaces: {path: a.img, size: 1M}}");
        try (ManagedTarget target = ManagedTarget.open(config)) {
            target.update(old -> old.editSubsystem("a", a -> a.editNamespace(1, disk -> disk.withSizeBytes(3L << 20))));
        }
        try (ManagedTarget target = ManagedTarget.open(config)) {
            assertThat(target.config().subsystem("a").namespace(1).sizeBytes()).isEqualTo(3L << 20);
        }
    }

    @Test
    void anEditThatGrowsOnlyOneOfTwoDisksLeavesTheTargetEditable() throws IOException {
        String disks = "[{path: a.img, size: 1M}, {backend: memory, size: 1M}]";
        try (ManagedTarget target =
                ManagedTarget.open(read("ports: []\nsubsystems: {nqn: a, namespaces: " + disks + "}"))) {
            assertThatThrownBy(() -> target.update(old -> old.editSubsystem(
                            "a",
                            a -> a.editNamespace(1, disk -> disk.withSizeBytes(2L << 20))
                                    .editNamespace(2, disk -> disk.withSizeBytes(2L << 20)))))
                    .hasMessageContaining("cannot grow");
            TargetConfig after = target.update(old -> old.editSubsystem("a", a -> a.minusNamespace(2)));
            assertThat(after.subsystem("a").namespace(1).sizeBytes()).isEqualTo(2L << 20);
        }
    }

    @Test
    void anImageThatIsServedIsNotAddedAgainByAnyName() throws IOException {
        Path image = Files.write(folder.resolve("a.img"), new byte[4096]);
        Path symbolic = Files.createSymbolicLink(folder.resolve("symbolic.img"), image);
        Path hard = Files.createLink(folder.resolve("hard.img"), image);
        TargetConfig config = read("ports: []\nsubsystems: {nqn: a, namespaces: {path: a.img, read-only: true}}");
        try (ManagedTarget target = ManagedTarget.open(config)) {
            for (Path name : List.of(image, symbolic, hard)) {
                NamespaceConfig again = NamespaceConfig.of(1, ImageOptions.Backend.AUTO, name, null, null, true);
                assertThatThrownBy(() -> target.update(old -> old.plus(SubsystemConfig.of("b", List.of(again)))))
                        .hasMessageContaining("namespace 1 of a serves this image already");
            }
            assertThat(target.config()).isEqualTo(config);
        }
    }

    @Test
    void aClashOfNamesOrDamagedReservationsAreFoundBeforeAnImageIsMarked() throws IOException {
        Files.write(folder.resolve("b.img"), new byte[4096]);
        Files.write(folder.resolve("c.img"), new byte[4096]);
        Files.writeString(folder.resolve("c.img.reservations"), "damaged");
        String start = "ports: []\nsubsystems:\n- nqn: a\n  namespaces:\n  - {path: a.img, size: 1M}\n";
        TargetConfig damaged = read(start + "  - c.img");
        ManagedTarget.open(read(start)).close();
        UUID taken;
        try (BlockDevice device = Images.open(folder.resolve("a.img"), ImageOptions.defaults())) {
            taken = device.identity();
        }
        TargetConfig clashing = read(start + "  - {path: b.img, uuid: " + taken + "}");
        assertThatThrownBy(() -> ManagedTarget.check(clashing)).hasMessageContaining("same UUID");
        assertThatThrownBy(() -> ManagedTarget.check(damaged)).hasMessageContaining("c.img.reservations");
        try (ManagedTarget target = ManagedTarget.open(read(start))) {
            assertThatThrownBy(() -> target.update(_ -> clashing)).hasMessageContaining("same UUID");
            assertThatThrownBy(() -> target.update(_ -> damaged)).hasMessageContaining("c.img.reservations");
            assertThat(folder.toFile().list()).contains("a.img.nvmeof").doesNotContain("b.img.nvmeof", "c.img.nvmeof");
        }
    }

    @Test
    void healthReportsAStalledLoopWhileAScrapeWaitsForIt() throws IOException {
        TargetConfig config = read("ports: []\napi: {listen: '127.0.0.1:0'}");
        try (ManagedTarget target = ManagedTarget.open(config);
                ApiServer server = ApiServer.bind(config.process().api(), null, null)) {
            target.start();
            server.start(target);
            Semaphore resume = new Semaphore(0);
            target.loops().getFirst().execute(resume::acquireUninterruptibly);
            try (Socket scrape = get(server, "/metrics");
                    Socket probe = get(server, "/health")) {
                assertThat(probe.getInputStream())
                        .asString(StandardCharsets.UTF_8)
                        .startsWith("HTTP/1.1 503");
                assertThat(scrape.getInputStream().available()).isZero();
            } finally {
                resume.release();
            }
        }
    }

    @Test
    void aConnectionOnItsWayToABusyReactorEndsWithItsPort() throws IOException {
        try (ManagedTarget target = ManagedTarget.open(read("reactors: 2\nports: tcp://127.0.0.1:0"));
                Initiator initiator = Initiator.open()) {
            target.start();
            Endpoint endpoint = target.endpoints().getFirst();
            CompletableFuture<Boolean> removed = new CompletableFuture<>();
            target.loops().getLast().execute(removed::join);
            // Connections go to the reactors in turn, the second first, and are accepted in order.
            try (Socket early = new Socket(endpoint.address(), endpoint.port())) {
                initiator.openRawQueue(endpoint, 0, 2, HostOptions.DEFAULT).close();

                // A removal that is right waits for the reactor, so only the timeout frees that.
                var _ = removed.completeOnTimeout(false, 200, TimeUnit.MILLISECONDS);
                target.update(old -> old.withPorts(List.of()));

                early.setSoTimeout(5_000);
                removed.complete(true);
                assertThat(early.getInputStream().read()).isEqualTo(-1);
            } finally {
                removed.complete(true);
            }
        }
    }

    private static Socket get(ApiServer server, String path) throws IOException {
        Socket socket =
                new Socket(server.address().getAddress(), server.address().getPort());
        socket.setSoTimeout(30_000);
        String request = "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
        socket.getOutputStream().write(request.getBytes(StandardCharsets.UTF_8));
        return socket;
    }
}
