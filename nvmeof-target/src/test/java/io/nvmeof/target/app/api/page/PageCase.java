package io.nvmeof.target.app.api.page;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.app.api.ApiServer;
import io.nvmeof.target.app.config.ApiConfig;
import io.nvmeof.target.app.config.ConfigFile;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.app.runtime.ManagedTarget;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What tests of the page stand on: one browser for all of them, and a target for each. */
abstract class PageCase {
    static final String DISK = "nqn.2026-01.io.example:disk";
    static final String ALICE = "nqn.2026-01.io.example:alice";
    static final String BOB = "nqn.2026-01.io.example:bob";

    /** One disk on one port. */
    static final String USUAL = """
        ports: ["tcp://127.0.0.1:0"]
        subsystems: [{nqn: "%s", namespaces: [{backend: memory, size: 1M}]}]
        """.formatted(DISK);

    static final String API =
            "api: {listen: '127.0.0.1:0', data-folder: ., host-names: [%s]}\n".formatted(Browser.REMOTE_NAME);

    private static final HostOptions PATIENT = HostOptions.DEFAULT
            .withoutReconnect()
            .withKeepAliveTimeout(Duration.ZERO)
            .withConnectTimeout(Duration.ofMinutes(1))
            .withCommandTimeout(Duration.ofMinutes(5));

    @TempDir
    Path folder;

    Browser browser;
    ManagedTarget target;

    /** JUnit closes what the root's store holds, after the last test. */
    @RegisterExtension
    final BeforeEachCallback sharedBrowser = context -> {
        browser = context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .getOrComputeIfAbsent(Browser.class, _ -> startBrowser(), Browser.class);
        browser.setWindow(1400, 1200, "light");
    };

    @AutoClose
    private final Initiator initiator = Initiator.open();

    private ApiServer server;

    /** The browser also logs whatever the content security policy stops, such as a request to another site. */
    @AfterEach
    void noScriptFailed() throws IOException {
        try {
            if (browser != null) {
                browser.open(URI.create("about:blank"));
                assertThat(browser.takeErrors()).isEmpty();
            }
        } finally {
            stop();
        }
    }

    /** Serves a configuration that says nothing of the API, and opens its page. */
    void show(String yaml) throws IOException {
        serve(API + yaml);
        browser.open(page());
        browser.awaitText("#disks", "Disks");
    }

    void serve(String yaml) throws IOException {
        Files.writeString(configFile(), yaml);
        TargetConfig config = ConfigFile.read(configFile(), List.of()).config();
        server = ApiServer.bind(config.process().api(), configFile(), null);
        target = ManagedTarget.open(config);
        target.start();
        server.start(target);
    }

    void stop() throws IOException {
        if (server != null) {
            server.close();
            server = null;
            target.close();
        }
    }

    Path configFile() {
        return folder.resolve("target.yaml");
    }

    URI page() {
        return URI.create("http://" + ApiConfig.formatAddress(server.address()) + "/");
    }

    /** To the first subsystem, through the first port. */
    Controller connect(String hostNqn) throws IOException {
        String nqn = target.config().subsystems().getFirst().nqn();
        return initiator.connect(target.endpoints().getFirst(), nqn, PATIENT.withHostNqn(hostNqn));
    }

    private static Browser startBrowser() {
        try {
            return new Browser();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
