package io.nvmeof.target.embed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nvmeof.target.capture.CaptureFile;
import io.nvmeof.target.capture.CaptureOptions;
import io.nvmeof.target.fabric.FabricStatus;
import io.nvmeof.target.fabric.LiveFabric;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A real initiator and the real target, with a scenario between their sockets. */
class LiveFabricTest {
    private static final String SCENARIO = """
        duration: 1ms
        link: {rate: 10G}
        switch: {pfc: {xoff: 64KiB, xon: 48KiB}}
        hosts: [reader, real]
        targets: [t1..2, disk]
        switches: [s]
        links:
          reader -- s:
          real -- s: {rate: 1G}
          t1..2 -- s:
          disk -- s:
        workloads:
          incast: {host: reader, target: t1..2}
          replaced: {host: real, target: disk}
        variants:
          pfc:
          dcqcn: {switch: {ecn: {kmin: 4k, kmax: 32k, pmax: 50%}}, nic: {dcqcn: on}}
        """;
    private static final String LIVE = "live: {target: disk, hosts: {real: any}, time-scale: 10}";

    @TempDir
    Path folder;

    private EmbeddedTarget target;
    private LiveFabric fabric;

    @AfterEach
    void close() throws IOException {
        if (target != null) {
            target.close();
        }
    }

    @Test
    void aRealHostsDataIsPausedNotLostAndItsConnectionOutlivesAChangeOfVariant() throws IOException {
        start(LIVE);
        Controller host = target.connect();
        roundTrip(host, 1);
        assertThat(link("disk", "s").pausedNs()).isPositive();
        assertThat(link("s", "real").marks()).isZero();
        assertThat(fabric.status().links())
                .allSatisfy(link -> assertThat(link.drops()).isZero());

        fabric.setRunning("incast", false);
        fabric.choose("dcqcn");
        roundTrip(host, 2);
        assertThat(link("s", "real").marks()).isPositive();
        assertThat(fabric.status().cnps()).isPositive();
        assertThat(fabric.status().workloads())
                .singleElement()
                .isEqualTo(new FabricStatus.Workload("incast", false, false, 0));
        assertThat(link("s", "reader").sentBytes()).as("only the handshakes").isLessThan(64 << 10);
    }

    @Test
    void simulatedTrafficStopsAndStarts() throws IOException {
        start(LIVE);
        await().until(() -> link("t1", "s").pausedNs() > 0);

        fabric.setRunning("incast", false);
        await().until(() -> link("s", "reader").queueBytes() == 0);
        long bytes = fabric.status().workloads().getFirst().bytes();

        fabric.setRunning("incast", true);
        await().until(() -> fabric.status().workloads().getFirst().bytes() > bytes + (2 << 20));
    }

    @Test
    void simulatedTrafficThatGaveUpInAnOutageReturnsWithTheLink() throws IOException {
        start(LIVE);
        fabric.set("hosts.reader.ack-timeout", "1ms");
        fabric.setUp("reader", "s", false);
        // A new network has the link down before its first command.
        fabric.choose("pfc");
        await().until(() -> fabric.status().workloads().getFirst().failed());

        fabric.setUp("reader", "s", true);
        assertThat(fabric.status().workloads().getFirst().failed()).isFalse();
        await().until(() -> link("s", "reader").sentBytes() > 4 << 20);
    }

    @Test
    void aPauseStormHoldsACommandUntilItEnds() throws IOException {
        start(LIVE);
        Controller host = target.connect();
        fabric.setStorming("real", true);
        await().until(() -> link("s", "real").pausedNs() > 0);

        CompletableFuture<Command> done = read(host, 4096);
        await().until(() -> link("s", "real").queueBytes() > 0);
        assertThat(done).isNotDone();

        fabric.setStorming("real", false);
        assertThat(done.join().succeeded()).isTrue();
    }

    @Test
    void aLinkThatIsDownStaysDownThroughAChangedSetting() throws IOException {
        start(LIVE);
        Controller host = target.connect();
        fabric.setUp("s", "real", false);
        fabric.set("links.disk -- s.rate", "25G");

        CompletableFuture<Command> done = read(host, 4096);
        await().until(() -> link("real", "s").drops() > 0);
        assertThat(done).isNotDone();
        assertThat(link("disk", "s").bitsPerSecond()).isEqualTo(25_000_000_000L);

        fabric.setUp("real", "s", true);
        assertThat(done.join().succeeded()).isTrue();
    }

    @Test
    void aCaptureHasThePausesThatTheRealEndsReceive() throws IOException {
        start(LIVE);
        fabric.set("switch.pfc.quanta", "60000");
        Controller host = target.connect();
        Path file = startCapture();
        roundTrip(host, 1);
        target.capture().stop();

        String toMacControl = "0180c2000001" + "020000000000" + "8808";
        String onPriority3 = toMacControl + "0101" + "0008" + "0000".repeat(3) + "%04x" + "00".repeat(34);
        assertThat(commented(file, "the fabric pauses disk"))
                .isNotEmpty()
                .allSatisfy(packet -> assertThat(hexOf(packet)).isEqualTo(onPriority3.formatted(60_000)));
        assertThat(commented(file, "the fabric resumes disk"))
                .isNotEmpty()
                .allSatisfy(packet -> assertThat(hexOf(packet)).isEqualTo(onPriority3.formatted(0)));
        assertThat(commented(file, "the fabric pauses t1")).isEmpty();
    }

    @Test
    void aCaptureSaysWhyTheFabricDroppedARealPacket() throws IOException {
        start(LIVE);
        fabric.set("switch", "{pfc: off, buffer: 128KiB}");
        fabric.setRunning("incast", false);
        Controller host = target.connect();
        Path file = startCapture();
        fabric.setUp("s", "real", false);
        var _ = read(host, 128 << 10);
        await().until(() -> link("real", "s").drops() > 0);
        fabric.setUp("s", "real", true);
        await().until(() -> link("s", "real").drops() > 0);
        target.capture().stop();

        assertThat(commented(file, "dropped by the fabric: link-down")).anyMatch(packet -> !packet.outbound());
        assertThat(commented(file, "dropped by the fabric: buffer-full; this repeats"))
                .isNotEmpty()
                .allMatch(CaptureFile.Packet::outbound);
    }

    @Test
    void theStatusShowsTheStormsAndFlapsThatTheScenarioItselfHas() throws IOException {
        start(LIVE);
        fabric.set("hosts.reader.pause-storm", "{at: 0ms, for: 10s}");
        fabric.set("links.t1 -- s.flaps", "{at: 0ms, for: 10s}");
        await().until(() -> !link("t1", "s").up() && !link("s", "t1").up());
        await().untilAsserted(() -> assertThat(fabric.status().nodes())
                .filteredOn(FabricStatus.Node::storming)
                .extracting(FabricStatus.Node::name)
                .containsExactly("reader"));
    }

    @Test
    void aHostWithAnotherAddressIsNotInTheFabric() throws IOException {
        start("live: {target: disk, hosts: {real: [192.0.2.7, '2001:db8::7']}, time-scale: 10}");
        roundTrip(target.connect(), 1);
        assertThat(link("real", "s").sentBytes()).isZero();
    }

    @Test
    void aMistakeChangesNothing() throws IOException {
        start(LIVE);
        assertThatThrownBy(() -> fabric.set("switch.pfc.xof", "1M"))
                .hasMessageContainingAll("switch.pfc.xof=1M", "xoff");
        assertThatThrownBy(() -> fabric.set("hosts.real.roce", "v1")).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> fabric.set("live.time-scale", "1")).hasMessageContaining("live");
        assertThatThrownBy(() -> fabric.set("link.rate", " ")).hasMessageContaining("a value");
        assertThatThrownBy(() -> fabric.set("link.rate", "1G\nhosts: off")).hasMessageContaining("one line");
        assertThatThrownBy(() -> fabric.choose("dcqn")).hasMessageContaining("dcqcn");
        assertThatThrownBy(() -> fabric.setRunning("replaced", true)).hasMessageContaining("no simulated workload");
        assertThatThrownBy(() -> fabric.setUp("real", "disk", false)).hasMessageContaining("no link joins");
        assertThatThrownBy(() -> fabric.setStorming("s", true)).hasMessageContaining("no host or target");
        assertThat(fabric.status().settings()).isEmpty();
        assertThat(fabric.status().variant()).isEqualTo("pfc");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        seed: 1                                                       | say where the real ends attach
        'live: {target: reader, hosts: {real: any}}'                  | no target called
        'live: {target: disk, hosts: {disk: any}}'                    | no host called
        'live: {target: disk}'                                        | name 1 to 16 hosts
        'live: {target: disk, hosts: {real: pc}}'                     | expected an IP address
        'live: {target: disk, hosts: {real: any, reader: any}}'       | another host has
        'live: {target: disk, hosts: {real: any}, time-scale: 0}'     | time-scale
        """)
    void aLiveSectionThatCannotWorkIsRefused(String live, String cause) {
        assertThatThrownBy(() -> start(live)).hasMessageContainingAll("fabric.yaml", cause);
    }

    @Test
    void itTellsWhenItFallsBehindTheClock() throws IOException {
        start("live: {target: disk, hosts: {real: any}}");
        fabric.set("link.rate", "400G");
        await().until(() -> fabric.status().behindNs() > 0);
        roundTrip(target.connect(), 1);
    }

    private void start(String live) throws IOException {
        Path file = Files.writeString(folder.resolve("fabric.yaml"), SCENARIO + live);
        target = EmbeddedTarget.builder()
                .memory(1 << 20)
                .listen(Transport.RDMA)
                .fabric(file)
                .start();
        fabric = target.fabric();
    }

    private Path startCapture() throws IOException {
        Path file = folder.resolve("fabric.pcapng");
        target.capture().start(file, CaptureOptions.DEFAULT);
        return file;
    }

    private static List<CaptureFile.Packet> commented(Path file, String start) throws IOException {
        return CaptureFile.read(file).packets().stream()
                .filter(packet -> packet.comments().stream().anyMatch(comment -> comment.startsWith(start)))
                .toList();
    }

    private static String hexOf(CaptureFile.Packet packet) {
        byte[] bytes = new byte[packet.frame().remaining()];
        packet.frame().get(0, bytes);
        return HexFormat.of().formatHex(bytes);
    }

    private FabricStatus.Link link(String from, String to) {
        return fabric.status().links().stream()
                .filter(link -> link.from().equals(from) && link.to().equals(to))
                .findFirst()
                .orElseThrow();
    }

    private static CompletableFuture<Command> read(Controller host, int bytes) throws IOException {
        return host.ioQueues()
                .getFirst()
                .executeAsync(
                        new Command().read(host.namespace(1), 0, Arena.ofAuto().allocate(bytes)));
    }

    private static void roundTrip(Controller host, long seed) throws IOException {
        byte[] written = new byte[512 << 10];
        new SplittableRandom(seed).nextBytes(written);
        host.namespace(1).write(0, written);
        byte[] read = new byte[written.length];
        host.namespace(1).read(0, read);
        assertThat(read).isEqualTo(written);
    }
}
