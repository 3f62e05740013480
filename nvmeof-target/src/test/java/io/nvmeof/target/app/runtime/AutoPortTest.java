package io.nvmeof.target.app.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.app.config.ConfigFile;
import io.nvmeof.target.app.config.ConfigStore;
import io.nvmeof.target.app.config.ConfigWriter;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Ports whose place the target chooses. */
class AutoPortTest {
    private static final int TARGETS = 20;

    private final List<ManagedTarget> targets = new CopyOnWriteArrayList<>();
    private Path file;

    @BeforeEach
    void writeConfiguration(@TempDir Path folder) throws IOException {
        file = Files.writeString(folder.resolve("t.yaml"), """
            ports: [rdma://auto, {listen: "TCP://Auto"}]
            subsystems: [{nqn: a, namespaces: [{backend: memory, size: 1M}]}]
            """);
    }

    @AfterEach
    void closeTargets() {
        CloseHelper.closeAll(targets);
    }

    @Test
    void targetsThatStartAtOnceEachGetPlacesOfTheirOwn() throws Exception {
        TargetConfig config = ConfigFile.read(file, List.of()).config();
        CyclicBarrier together = new CyclicBarrier(TARGETS);
        Callable<List<Endpoint>> start = () -> {
            together.await();
            return start(config).endpoints();
        };
        List<Endpoint> places = new ArrayList<>();
        try (ExecutorService threads = Executors.newFixedThreadPool(TARGETS)) {
            for (Future<List<Endpoint>> started : threads.invokeAll(Collections.nCopies(TARGETS, start))) {
                places.addAll(started.get());
            }
        }
        assertThat(places).hasSize(2 * TARGETS).doesNotHaveDuplicates();
        try (Initiator initiator = Initiator.open()) {
            for (Endpoint place : places) {
                assertThat(place.address().isLoopbackAddress()).isTrue();
                assertThat(initiator.discover(place, HostOptions.DEFAULT)).isNotEmpty();
            }
        }
    }

    @Test
    void theApiShowsThePlaceAndASaveKeepsAuto() throws IOException {
        ManagedTarget target = start(ConfigFile.read(file, List.of()).config());
        assertThat(ConfigWriter.WITHOUT_SECRETS.write(target.config()).findValuesAsText("listen"))
                .isEqualTo(target.endpoints().stream().map(Endpoint::toString).toList());

        new ConfigStore(file, file).save(target.config(), false);
        assertThat(file).content().contains("rdma://auto", "tcp://auto").doesNotContain("127.");
    }

    @Test
    void anOptionAddsOnlyThePortsThatTheFileLacks() {
        Endpoint auto = Endpoint.auto(Transport.RDMA);
        assertThat(ConfigFile.read(file, List.of(auto)).config().ports()).hasSize(2);
        assertThat(ConfigFile.read(file, List.of(auto, auto)).config().ports()).hasSize(3);
    }

    @Test
    void autoTakesNoPortNumberAndIsNowhereToConnect() {
        assertThatThrownBy(() -> Endpoint.parseListener("tcp://auto:4420")).hasMessageContaining("leave it out");
        assertThatThrownBy(() -> Endpoint.parse("rdma://auto")).hasMessageContaining("name an address");
    }

    private ManagedTarget start(TargetConfig config) throws IOException {
        ManagedTarget target = ManagedTarget.open(config);
        targets.add(target);
        target.start();
        return target;
    }
}
