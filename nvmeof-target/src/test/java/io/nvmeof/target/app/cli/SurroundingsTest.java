package io.nvmeof.target.app.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.spec.Endpoint;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The program as a process, among pipes and mounts that are not ideal. */
@Timeout(120)
final class SurroundingsTest {
    private static final String NQN = "nqn.2026-01.io.example:" + "s".repeat(190);
    private static final String[] SERVE = {
        "serve", "--backend=memory", "--size=1M", "--listen=tcp://127.0.0.1:0", "--nqn=" + NQN
    };

    @TempDir
    Path folder;

    private final List<Process> processes = new ArrayList<>();

    @AfterEach
    void endProcesses() {
        processes.forEach(Process::destroyForcibly);
    }

    @Test
    void aLogThatNobodyReadsHoldsUpNeitherHostsNorTheEnd() throws Exception {
        Process target = start(List.of(), SERVE);
        Endpoint endpoint = awaitReady(target);
        HostOptions host = HostOptions.DEFAULT.withHostNqn("nqn.2026-01.io.example:" + "h".repeat(190));
        try (Initiator initiator = Initiator.open()) {
            for (int i = 0; i < 100; i++) {
                initiator.connect(endpoint, NQN, host).close();
            }
        }
        assertThat(target.getErrorStream().available()).as("the pipe is full").isGreaterThan(56 * 1024);

        // Process.destroy would also close the pipe.
        target.toHandle().destroy();
        assertThat(target.waitFor(30, TimeUnit.SECONDS)).isTrue();
        assertThat(target.exitValue()).isZero();
    }

    @Test
    void aPipeGetsTheLastLinesAndNoProgress() throws Exception {
        Process target = start(List.of(), SERVE);
        Endpoint endpoint = awaitReady(target);
        String url = endpoint.toString();
        Path scenario = Files.writeString(folder.resolve("pair.yaml"), """
            {duration: 1ms, hosts: [h], targets: [t], links: [h -- t], workloads: {reads: {host: h, target: t}}}
            """);

        assertThat(errorsOf("sim", scenario.toString()))
                .singleElement()
                .asString()
                .startsWith("Simulated");
        assertThat(errorsOf("copy-out", url, folder + "/copy.img")).noneMatch(line -> line.contains("%"));
        assertThat(errorsOf("perf", url, "--depth=1", "--warm-up=0", "--time=1.2"))
                .singleElement()
                .asString()
                .startsWith("reading");

        try (Initiator initiator = Initiator.open()) {
            initiator.connect(endpoint, NQN, HostOptions.DEFAULT.withoutReconnect());
            target.toHandle().destroy();
            assertThat(target.errorReader().readAllLines())
                    .anyMatch(line -> line.contains("disconnected") && line.contains(HostOptions.DEFAULT.hostNqn()));
        }
    }

    @Test
    void itRunsWithATemporaryFolderThatIsMountedNoexec() throws Exception {
        String mount = "mount -t tmpfs -o noexec none \"$0\" && exec \"$@\"";
        List<String> noexec = List.of("unshare", "--map-root-user", "--mount", "sh", "-c", mount, folder.toString());
        List<String> trial = new ArrayList<>(noexec);
        trial.add("true");
        assumeTrue(new ProcessBuilder(trial).start().waitFor() == 0, "mount namespaces are forbidden here");

        Endpoint endpoint = awaitReady(start(noexec, SERVE));
        Process identify = start(noexec, "identify", endpoint.toString());
        assertThat(identify.inputReader().readAllAsString()).contains(NQN);
    }

    private List<String> errorsOf(String... arguments) throws IOException, InterruptedException {
        Process process = start(List.of(), arguments);
        List<String> lines = process.errorReader().readAllLines();
        assertThat(process.waitFor()).as("%s", lines).isZero();
        return lines;
    }

    private static Endpoint awaitReady(Process target) {
        String ready = target.inputReader()
                .lines()
                .filter(line -> line.startsWith("ready on "))
                .findFirst()
                .orElseThrow();
        return Endpoint.parse(ready.substring("ready on ".length()));
    }

    private Process start(List<String> wrapper, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(wrapper);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(flag -> flag.startsWith("--"))
                .forEach(command::add);
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + folder));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        command.addAll(List.of(arguments));
        processes.add(new ProcessBuilder(command).start());
        return processes.getLast();
    }
}
