package io.nvmeof.target.app.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.spec.Endpoint;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What needs a target in a process of its own: other users, limits and signals. */
class ApiProcessTest {
    private static final String KEY = "DHHC-1:00:YW4gZXhhbXBsZSwgYW5kIG5vIHNlY3JldCBhdCBhbGwEgCFQ:";
    private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");
    private static final int TARGET_USER = 61_234;
    private static final int OTHER_USER = 61_235;

    @TempDir
    private Path folder;

    private Process target;
    private String api;
    private Endpoint endpoint;

    @AfterEach
    void kill() throws InterruptedException {
        if (target != null) {
            target.destroyForcibly().waitFor();
        }
    }

    @Test
    void withNoTokenOtherUsersGetOnlyHealthAndMetrics() throws IOException {
        assumeTrue(IS_ROOT, "only root can be two users");
        start();

        assertThat(get(OTHER_USER, "/v1/config")).startsWith("HTTP/1.1 403").contains("--api-token-file");
        assertThat(get(OTHER_USER, "/v1/capture/file")).startsWith("HTTP/1.1 403");
        assertThat(get(OTHER_USER, "/health")).startsWith("HTTP/1.1 200");
        assertThat(get(OTHER_USER, "/metrics?a=b")).startsWith("HTTP/1.1 200");
        assertThat(get(TARGET_USER, "/v1/config")).startsWith("HTTP/1.1 200");
        ctl("config show");
    }

    @Test
    void aLimitOnThreadsStopsNoFirstUse() throws IOException {
        start();
        Files.writeString(folder.resolve("key"), KEY);
        assertThat(run(TARGET_USER, "prlimit", "--nproc=1:", "--pid=" + target.pid()))
                .isEmpty();

        ctl("target health");
        ctl("subsystem add a --allowed-hosts h");
        ctl("host add h --key-file " + folder.resolve("key"));
        ctl("namespace add a --backend memory --size 1M");
        ctl("namespace add a a.img --size 1M");
        ctl("namespace resize a 2 2M");
        try (Initiator initiator = Initiator.open()) {
            HostOptions host = HostOptions.DEFAULT
                    .withHostNqn("h")
                    .withDhchapKeys(KEY, null)
                    .withoutReconnect();
            initiator.connect(endpoint, "a", host).namespace(2).writeZeroes(0, 8);
        }
        ctl("subsystem remove a");
        ctl("target statistics");

        assertThat(folder.resolve("log")).content().doesNotContain("ERROR");
    }

    @Test
    void stoppingWithUnsavedChangesSaysHowToKeepThem() throws IOException, InterruptedException {
        start();
        ctl("subsystem add a");

        assertThat(stop()).contains("not saved", "--save-to FILE", "ctl config save");
    }

    @Test
    void stoppingAfterASaveWarnsOfNothing() throws IOException, InterruptedException {
        start("--save-to=t.yaml");
        ctl("subsystem add a");
        ctl("config save");

        assertThat(stop()).doesNotContain("not saved");
    }

    private void start(String... options) throws IOException {
        assumeTrue(run(TARGET_USER, "true").isEmpty(), "this root cannot become another user");
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
        List<String> command = as(TARGET_USER);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(flag -> flag.startsWith("--"))
                .forEach(command::add);
        command.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xlog:disable"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        command.addAll(List.of("serve", "--api=127.0.0.1:0", "--listen=tcp://127.0.0.1:0", "--data-folder=."));
        command.addAll(List.of(options));
        target = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectError(folder.resolve("log").toFile())
                .start();
        api = after("api on http://");
        endpoint = Endpoint.parse(after("ready on "));
    }

    private String after(String prefix) throws IOException {
        for (String line = target.inputReader().readLine();
                line != null;
                line = target.inputReader().readLine()) {
            if (line.startsWith(prefix)) {
                return line.substring(prefix.length());
            }
        }
        throw new AssertionError(Files.readString(folder.resolve("log")));
    }

    private String stop() throws IOException, InterruptedException {
        target.destroy();
        assertThat(target.waitFor()).isZero();
        return Files.readString(folder.resolve("log"));
    }

    private void ctl(String words) {
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text, true);
        String line = "ctl --api " + api + " " + words;
        assertThat(Main.commandLine().setOut(out).setErr(out).execute(line.split(" ", -1)))
                .as(() -> words + ": " + text)
                .isZero();
    }

    private String get(int user, String path) throws IOException {
        String script =
                "exec 3<>/dev/tcp/$0; printf 'GET %s HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n' $1 >&3; cat <&3";
        return run(user, "bash", "-c", script, api.replace(':', '/'), path);
    }

    private static String run(int user, String... words) throws IOException {
        List<String> command = as(user);
        command.addAll(List.of(words));
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .start()
                .inputReader()
                .readAllAsString();
    }

    /** Root is above the limit on threads, so it becomes a user who can still read the classes. */
    private static List<String> as(int user) {
        List<String> command = new ArrayList<>();
        if (IS_ROOT) {
            command.addAll(List.of("setpriv", "--reuid=" + user, "--regid=" + user, "--clear-groups"));
            command.addAll(List.of("--inh-caps=+dac_override", "--ambient-caps=+dac_override"));
        }
        return command;
    }
}
