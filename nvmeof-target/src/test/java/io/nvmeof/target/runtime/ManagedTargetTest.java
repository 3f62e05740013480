package io.nvmeof.target.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.config.ConfigFile;
import io.nvmeof.target.config.TargetConfig;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.spec.DiscoveryEntry;
import io.nvmeof.target.spec.Endpoint;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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
            target.target().start();
            Endpoint endpoint = target.target().endpoints().getFirst();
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
            target.target().start();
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
}
