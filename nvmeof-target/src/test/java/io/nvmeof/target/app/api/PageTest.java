package io.nvmeof.target.app.api;

import static io.nvmeof.target.app.api.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.rdma.link.udp.Loopback;
import io.nvmeof.target.capture.CaptureStatus;
import io.nvmeof.target.embed.EmbeddedTarget;
import io.nvmeof.target.embed.TargetBuilder;
import io.nvmeof.target.fault.Fault;
import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.fault.Faults;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.CommandException;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.junit.NvmeTarget;
import io.nvmeof.target.spec.Status;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The live page in a real browser. */
class PageTest {
    private static final String ABOVE_ZERO = "(?s).*[1-9].*";
    private static final HostOptions PATIENT = HostOptions.DEFAULT
            .withKeepAliveTimeout(Duration.ZERO)
            .withConnectTimeout(Duration.ofMinutes(1))
            .withCommandTimeout(Duration.ofMinutes(5));

    /**
     * A sum over the pixels of one plot's lines, which unlike its axes have strong colours. Zero if there is no line.
     */
    private static final String SHAPE_OF_LINES = """
        const canvas = document.querySelectorAll('.plot canvas')[arguments[0]];
        const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        let shape = 0;
        for (let at = 0; at < data.length; at += 4) {
          if (data[at + 3] > 200 && Math.abs(data[at] - data[at + 2]) > 80) {
            shape += at;
          }
        }
        return shape;
        """;

    private static final int PLOTS = 4;

    @TempDir
    static Path folder;

    @AutoClose
    private static Browser browser;

    @BeforeAll
    static void startBrowser() throws IOException {
        browser = new Browser(folder);
    }

    /** The browser also logs whatever the content security policy stops, such as a request to another site. */
    @AfterEach
    void noScriptFailed() {
        browser.open(URI.create("about:blank"));
        assertThat(browser.takeErrors()).isEmpty();
    }

    @Test
    @NvmeTarget(api = true)
    void underLoadThePlotsMoveAndShowAFault(EmbeddedTarget target) throws IOException {
        Namespace disk = target.connect(PATIENT).namespace(1);
        MemorySegment data = Arena.ofAuto().allocate(4096);
        browser.open(target.apiUri());
        eventually(() -> assertThat(browser.text("#now-reads")).isEqualTo("0"));

        // A gentle load, which leaves the browser a processor.
        try (ScheduledExecutorService load = Executors.newSingleThreadScheduledExecutor()) {
            var _ = load.scheduleWithFixedDelay(() -> writeAndRead(disk, data), 0, 5, TimeUnit.MILLISECONDS);
            for (String series : List.of("reads", "writes", "read-bytes", "written-bytes", "p99-ns")) {
                eventually(() -> assertThat(browser.text("#now-" + series)).matches(ABOVE_ZERO));
            }

            browser.click("#fault-open");
            browser.choose("#fault-action", "drop-packet");
            browser.type("[name=direction]", "out");
            browser.type("[name=probability]", "often");
            browser.click("#fault-add");
            browser.awaitText("#fault-error", "probability", "often");
            browser.type("[name=probability]", "0.1");
            browser.click("#fault-add");

            browser.awaitText("#state", "1 fault active");
            browser.awaitText("#faults tbody", "drop-packet", "probability=0.1");
            assertThat(target.faults().list())
                    .singleElement()
                    .extracting(fault -> fault.rule().action())
                    .isEqualTo(FaultAction.DROP_PACKET);
            eventually(() -> assertThat(browser.text("#faults td:nth-child(4)")).matches(ABOVE_ZERO));
            eventually(() -> assertThat(browser.text("#now-retransmits")).matches(ABOVE_ZERO));
            IntStream.range(0, PLOTS).forEach(PageTest::awaitMovement);

            browser.click("#faults .remove");
            browser.awaitText("#state", "Live");
            assertThat(target.faults().list()).isEmpty();
        }
    }

    @Test
    @NvmeTarget(api = true)
    void theControlsReachTheHost(EmbeddedTarget target, Faults faults) throws IOException {
        Controller controller = target.connect(PATIENT);
        Namespace disk = controller.namespace(1);
        Fault hold = faults.add(FaultRule.of(FaultAction.HOLD).count(1));
        CompletableFuture<Command> flush = controller.ioQueues().getFirst().executeAsync(new Command().flush(disk));
        eventually(() -> assertThat(hold.heldCommands()).isOne());
        browser.open(target.apiUri());
        browser.awaitText("#faults tbody", "holding");
        browser.awaitText("#state", "1 fault active");
        browser.click("#faults .release");
        assertThat(flush.join().succeeded()).isTrue();
        browser.awaitText("#faults tbody", "ended");

        Fault power = faults.add(FaultRule.of(FaultAction.POWER_LOSS));
        browser.click("#faults .cut-power");
        eventually(() -> assertThat(power.hits()).isOne());
        browser.click("#fault-clear");
        browser.awaitText("#faults", "No fault is set.");

        browser.choose("#paths select", "inaccessible");
        eventually(() -> assertThatThrownBy(() -> disk.writeZeroes(0, 1))
                .isInstanceOfSatisfying(
                        CommandException.class,
                        refusal -> assertThat(Status.code(refusal.status())).isEqualTo(Status.ANA_INACCESSIBLE)));
    }

    @Test
    void hostileNamesStayText() throws IOException {
        String markup = "<img src=x onerror=\"document.title='run'\"><b>&amp;</b>";
        try (EmbeddedTarget target = withApi().nqn("disk" + markup).start()) {
            target.connect(PATIENT.withHostNqn("host" + markup + "\u202e"));
            target.faults().add(FaultRule.of(FaultAction.HOLD).host(markup));
            browser.open(target.apiUri());

            browser.awaitText("#hosts", "host" + markup + "\\x{202e}", "disk" + markup);
            for (String card : List.of("#subsystems", "#namespaces", "#faults")) {
                browser.awaitText(card, markup);
            }
            browser.click("#fault-open");
            browser.type("[name=opcode]", markup);
            browser.click("#fault-add");
            browser.awaitText("#fault-error", "<img");
            assertThat(browser.count("main img, main b, dialog img, dialog b")).isZero();
        }
    }

    @Test
    void withATokenItAsksForItAndStillDownloadsACapture() throws IOException {
        String token = "0123456789abcdef";
        Path tokenFile = Files.writeString(folder.resolve("token"), token);
        try (EmbeddedTarget target = withApi().apiTokenFile(tokenFile).start()) {
            browser.open(target.apiUri());
            browser.type("#token", "wrong\n");
            browser.awaitText("#sign-in", "refused");
            assertThat(browser.text("main")).isEmpty();
            browser.type("#token", token + "\n");
            browser.awaitText("#subsystems", target.nqn());

            browser.click("#capture-start");
            browser.awaitText("#capture-status", "Capturing");
            target.connect(PATIENT);
            browser.click("#capture-stop");
            browser.awaitText("#capture-status", "stopped");
            browser.click("#capture-download");
            CaptureStatus capture = target.capture().status();
            assertThat(capture.records()).isPositive();
            eventually(() -> assertThat(folder.resolve("nvmeof.pcapng")).hasSameBinaryContentAs(capture.file()));
        }
    }

    @Test
    void itSaysWhenTheTargetIsGoneAndFollowsARestart() throws IOException {
        TargetBuilder builder = withApi().api(Loopback.randomAddress().getHostAddress() + ":9420");
        try (EmbeddedTarget first = builder.nqn("first").start()) {
            browser.open(first.apiUri());
            browser.awaitText("#subsystems", "first");
        }
        browser.awaitText("#unreachable", "does not answer");
        browser.click("#capture-start");
        browser.awaitText("#refusal", "Could not start a capture");
        try (EmbeddedTarget _ = builder.nqn("second").start()) {
            browser.awaitText("#subsystems", "second");
            eventually(() -> assertThat(browser.text("#unreachable")).isEmpty());
        }
    }

    @Test
    void aThousandNamespacesComeInPagesAndCanBeFiltered() throws IOException, InterruptedException {
        try (EmbeddedTarget target = withApi().start();
                HttpClient client = HttpClient.newHttpClient()) {
            String namespaces = String.join(",", Collections.nCopies(10, "{\"backend\": \"memory\", \"size\": 4096}"));
            for (int i = 0; i < 100; i++) {
                String subsystem = "{\"nqn\": \"shelf-%02d\", \"namespaces\": [%s]}".formatted(i, namespaces);
                HttpRequest request = HttpRequest.newBuilder(target.apiUri().resolve("v1/subsystems"))
                        .header("Content-Type", Reply.JSON)
                        .POST(HttpRequest.BodyPublishers.ofString(subsystem))
                        .build();
                client.send(request, HttpResponse.BodyHandlers.discarding());
            }
            browser.open(target.apiUri());
            browser.awaitText("#namespaces .pager", "1–10 of 1,001");
            assertThat(browser.count("tbody tr")).isEqualTo(10 + 10 + 1);
            browser.click("#subsystems .next");
            browser.awaitText("#subsystems", "11–20 of 101", "shelf-09");
            browser.type("#namespaces input", "shelf-73");
            eventually(() -> assertThat(browser.text("#namespaces tbody").lines())
                    .hasSize(10)
                    .allMatch(row -> row.startsWith("shelf-73")));
        }
    }

    private static TargetBuilder withApi() {
        return EmbeddedTarget.builder().memory(1 << 20).listen(Transport.RDMA).api();
    }

    private static void awaitMovement(int plot) {
        Object before = browser.run(SHAPE_OF_LINES, plot);
        eventually(() -> assertThat(browser.run(SHAPE_OF_LINES, plot)).isNotIn(0L, before));
    }

    private static void writeAndRead(Namespace disk, MemorySegment data) {
        try {
            disk.write(0, data);
            disk.read(0, data);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
