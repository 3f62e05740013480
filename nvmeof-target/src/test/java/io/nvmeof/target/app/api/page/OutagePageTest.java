package io.nvmeof.target.app.api.page;

import static io.nvmeof.target.app.api.page.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.link.udp.Loopback;
import io.nvmeof.target.app.cli.Main;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The page while the target is gone, stopped or restarted. */
class OutagePageTest extends PageCase {
    private static final String TOKEN = "0123456789abcdef";
    private static final String IS_IN_VIEW = """
        scrollTo(0, document.body.scrollHeight);
        const notice = document.getElementById('unreachable');
        const box = notice.getBoundingClientRect();
        return scrollY > 0 && document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) === notice;
        """;

    private final String address = Loopback.randomAddress().getHostAddress() + ":9420";
    private final String api = "api: {listen: '" + address + "'}\n";

    @Test
    void itSaysSoWhereverThePageIsScrolledTurnsControlsOffAndFollowsARestart() throws IOException {
        serve(api + USUAL + "faults: [{action: hold}]");
        browser.setWindow(390, 700, "light");
        browser.open(page());
        browser.press("#faults", "Remove…");
        browser.spotOf("dialog", "Remove fault");
        assertThat(browser.text("dialog")).doesNotContain("unreachable");
        stop();
        browser.awaitText("#unreachable", "does not answer");
        assertThat(browser.text("dialog")).contains("unreachable");
        assertThat(browser.count("button.control")).isPositive();
        assertThat(browser.count("button.control:not([aria-disabled=true])")).isZero();

        // The question was about the old process's fault 1.
        serve(api + USUAL.replace(DISK, "second") + "faults: [{action: status}]");
        browser.awaitText("#subsystems", "second");
        assertThat(browser.text("dialog")).isEmpty();
        assertThat(browser.text("#unreachable")).isEmpty();

        stop();
        browser.awaitText("#state", "Unreachable");
        assertThat(browser.run(IS_IN_VIEW)).isEqualTo(true);
        browser.run("document.querySelector('#faults td .control:not([hidden])').click()");
        assertThat(browser.text("dialog")).isEmpty();
    }

    @Test
    void theTokenFormFollowsRestartsAndADownloadCarriesTheToken() throws IOException {
        String guarded = api.replace("}", ", token-file: token}") + USUAL;
        Files.writeString(folder.resolve("token"), TOKEN);
        serve(guarded);
        browser.open(page());
        browser.type("#token", "wrong\n");
        browser.awaitText("#sign-in", "refused");
        assertThat(browser.text("main")).isEmpty();
        browser.type("#token", TOKEN + "\n");

        browser.press("#capture", "Start capture");
        browser.awaitText("#capture", "Capturing");
        connect(ALICE);
        browser.press("#capture", "Stop capture");
        browser.awaitText("#capture", "Stopped");
        browser.press("#capture", "Download");
        Path saved = browser.downloads().resolve("nvmeof.pcapng");
        eventually(() -> assertThat(saved)
                .hasSameBinaryContentAs(target.capture().status().file()));

        stop();
        Files.writeString(folder.resolve("token"), TOKEN + "2");
        serve(guarded);
        browser.awaitText("#sign-in", "restarted with another token");
        stop();
        browser.awaitText("#unreachable", "does not answer");
        serve(api + USUAL);
        browser.awaitText("#subsystems", DISK);
        assertThat(browser.text("#sign-in")).isEmpty();
    }

    @Test
    void aRequestThatWasCancelledOrGivenUpIsNotAppliedWhenAStoppedTargetGoesOn() throws Exception {
        Process process = startProcess();
        try {
            browser.open(URI.create("http://" + address));
            // The page would otherwise notice the stop, and turn its controls off, before a slow test has used them.
            browser.run("window.limits = []; AbortSignal.timeout = (ms) => {"
                    + " const limit = new AbortController(); limits.push([ms, limit]); return limit.signal; }");
            browser.awaitText("#faults", "hold");
            signal(process, "STOP");

            browser.press("#disks", "Remove…");
            browser.press("dialog", "Remove disk");
            browser.awaitText("dialog", "Waiting for the target");
            browser.answer("Cancel");
            browser.awaitText("#toast", "Cancelled");

            browser.press("#ports", "Remove…");
            browser.press("dialog", "Remove port");
            browser.run("limits.findLast(([ms]) => ms > 5000)[1].abort()");
            browser.awaitText("dialog .error", "does not answer");
            browser.answer("Cancel");

            browser.press("#faults", "Release");
            browser.press("#toast", "Cancel");
            browser.awaitText("#toast", "Cancelled");
            browser.spotOf("#faults", "Release");

            signal(process, "CONT");
            // Changes run in order, so the earlier ones have had their turn by the end of this.
            browser.press("#faults", "Remove…");
            browser.answer("Remove fault");
            assertThat(Files.readAllLines(folder.resolve("log")))
                    .filteredOn(line -> line.contains("API: "))
                    .singleElement()
                    .asString()
                    .contains("DELETE /v1/faults/1");
        } finally {
            process.destroyForcibly().waitFor();
        }
    }

    private Process startProcess() throws IOException {
        Files.writeString(configFile(), api + USUAL + "faults: [{action: hold}]");
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(flag -> flag.startsWith("--"))
                .forEach(command::add);
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
        command.addAll(
                List.of(Main.class.getName(), "serve", "--config", configFile().toString()));
        Process process = new ProcessBuilder(command)
                .redirectError(folder.resolve("log").toFile())
                .start();
        assertThat(process.inputReader().lines().anyMatch(line -> line.startsWith("ready")))
                .isTrue();
        return process;
    }

    private static void signal(Process process, String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }
}
