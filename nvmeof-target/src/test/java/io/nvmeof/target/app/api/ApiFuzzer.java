package io.nvmeof.target.app.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.code_intelligence.jazzer.api.BugDetectors;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.nvmeof.rdma.link.udp.Loopback;
import io.nvmeof.target.app.api.FuzzedRequests.Request;
import io.nvmeof.target.app.config.ConfigFile;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.app.runtime.ManagedTarget;
import io.nvmeof.target.fuzz.Input;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Sends a few requests to a real target's API, with changed paths, headers and bodies. Each is carried out, or refused
 * in one short line that changes nothing.
 */
public final class ApiFuzzer implements AutoCloseable {
    private static final JsonMapper JSON = new JsonMapper();
    private static final int MAX_REQUESTS = 8;
    private static final int MAX_ERROR_CHARACTERS = 1000;
    private static final int PATIENCE_MS = 60_000;

    private static ApiFuzzer underJazzer;

    private final Path folder;
    private final Path data;
    private final Path configFile;
    private final TargetConfig atStart;
    private final ManagedTarget target;
    private final ApiServer server;
    private final FuzzedRequests requests;

    /** @param records whether to use captures and traces, which go to the JVM's folder for temporary files */
    public ApiFuzzer(Path emptyFolder, boolean records) throws IOException {
        folder = emptyFolder.toRealPath();
        data = Files.createDirectory(folder.resolve("data"));
        Files.writeString(data.resolve("token"), FuzzedRequests.TOKEN);
        configFile = Files.writeString(data.resolve("target.yaml"), """
            api: {listen: '127.0.0.1:0', token-file: token, data-folder: .}
            ports: []
            subsystems: {nqn: a, namespaces: {backend: memory, size: 1M}}
            """);
        atStart = ConfigFile.read(configFile, List.of()).config();
        target = ManagedTarget.open(atStart);
        target.start();
        server = ApiServer.bind(atStart.process().api(), configFile, null);
        server.start(target);
        List<String> routes = server.routes().stream()
                .filter(route -> records || !route.matches(".* /v1/(capture|trace)"))
                .toList();
        requests = new FuzzedRequests(routes, Loopback.randomAddress().getHostAddress());
    }

    public static void fuzzerInitialize() throws IOException {
        underJazzer = new ApiFuzzer(Files.createTempDirectory("api"), true);
        // Jazzer still reports a connection to anywhere else.
        int ownPort = underJazzer.server.address().getPort();
        var _ = BugDetectors.allowNetworkConnections((host, port) ->
                port == ownPort && List.of("localhost", "127.0.0.1").contains(host));
    }

    public static void fuzzerTestOneInput(byte[] bytes) throws IOException {
        underJazzer.run(bytes);
    }

    public void run(byte[] bytes) throws IOException {
        Input input = new Input(bytes);
        try {
            for (int count = 0; count < MAX_REQUESTS && input.hasMore(); count++) {
                check(requests.next(input));
            }
            assertThat(folder.toFile().list()).containsExactly("data");
            assertThat(data.resolve("token")).hasContent(FuzzedRequests.TOKEN);
        } finally {
            reset();
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
        target.close();
    }

    private void check(Request request) throws IOException {
        TargetConfig before = target.config();
        int faultsBefore = target.faults().list().size();
        String reply = send(request.text(), request.whole());
        String story = request.text() + "\n\n" + reply;
        assertThat(reply).as("%s", story).doesNotStartWith("HTTP/1.1 5");
        if (!request.whole()) {
            assertThat(send(FuzzedRequests.barrier(), true)).startsWith("HTTP/1.1 405");
            return;
        }
        boolean done = reply.startsWith("HTTP/1.1 2");
        if (!done) {
            checkRefusal(reply, story);
        }
        if (!done || !request.authorized()) {
            assertThat(target.config()).as("%s", story).isEqualTo(before);
            assertThat(target.faults().list()).as("%s", story).hasSize(faultsBefore);
        } else if (request.route().endsWith("/save")) {
            assertThat(ConfigFile.read(configFile, List.of()).config().subsystems())
                    .as("%s", story)
                    .extracting("nqn", "access", "allowedHosts", "ports")
                    .isEqualTo(before.subsystems().stream()
                            .map(each -> tuple(each.nqn(), each.access(), each.allowedHosts(), each.ports()))
                            .toList());
        }
    }

    private static void checkRefusal(String reply, String story) throws IOException {
        assertThat(reply).as("%s", story).startsWith("HTTP/1.1 4");
        if (!story.startsWith("HEAD")) {
            assertThat(JSON.readTree(reply.substring(reply.indexOf("\r\n\r\n")))
                            .path("error")
                            .asText())
                    .as("%s", story)
                    .hasSizeBetween(1, MAX_ERROR_CHARACTERS)
                    .doesNotContain("DHHC-1:00:" + FuzzedRequests.SECRET, FuzzedRequests.TOKEN)
                    .doesNotContainPattern(
                            "\\p{Cc}|^null$|Exception|java\\.|com\\.fasterxml|URLDecoder|For input string");
        }
    }

    /** The server would wait for the rest of a request that is not whole, so such a one ends the connection. */
    private String send(String request, boolean whole) throws IOException {
        try (Socket socket =
                new Socket(server.address().getAddress(), server.address().getPort())) {
            socket.setSoTimeout(PATIENCE_MS);
            socket.getOutputStream().write(request.getBytes(StandardCharsets.ISO_8859_1));
            if (!whole) {
                socket.shutdownOutput();
            }
            return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private void reset() throws IOException {
        target.faults().clear();
        target.capture().stop();
        target.trace().stop();
        if (!target.config().equals(atStart)) {
            target.update(config -> TargetConfig.empty(config.process()));
            target.update(_ -> atStart);
        }
        try (Stream<Path> files = Files.list(data)) {
            for (Path file : files.toList()) {
                if (!file.endsWith("token") && !file.equals(configFile)) {
                    Files.delete(file);
                }
            }
        }
    }
}
