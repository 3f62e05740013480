package io.nvmeof.target.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.target.host.FakeSubsystem;
import io.nvmeof.target.host.FakeTcpTarget;
import io.nvmeof.target.spec.DiscoveryEntry;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostCommandsTest {
    @TempDir
    Path folder;

    private FakeTcpTarget target;
    private byte[] disk;
    private String url;
    private String out;
    private String err;

    @BeforeEach
    void start() throws IOException {
        target = new FakeTcpTarget();
        disk = target.subsystem.disk;
        url = target.endpoint().toString();
    }

    @AfterEach
    void stop() throws IOException {
        target.close();
    }

    @Test
    void aTargetsTextStaysText() throws IOException {
        target.subsystem.discoveryLog.add(
                DiscoveryEntry.of(target.endpoint(), DiscoveryEntry.SUBTYPE_REFERRAL, 0, 2, "a\nb\"%s"));
        assertThat(run("discover", url)).isZero();
        assertThat(out.lines()).hasSize(3).last().asString().endsWith("a\\x{a}b\"%s");
        assertThat(run("discover", url, "--json")).isZero();
        assertThat(json().at("/entries/1/nqn").asText()).isEqualTo("a\nb\"%s");
        assertThat(run("identify", url)).isZero();
        assertThat(out).contains("Fake\\x{1b}[2J", "6 MiB in blocks of 512 bytes");
    }

    @Test
    void severalSubsystemsNeedAChoice() {
        target.subsystem.discoveryLog.add(
                DiscoveryEntry.of(target.endpoint(), DiscoveryEntry.SUBTYPE_NVM, 0, 2, "nqn.other"));
        assertThat(run("identify", url)).isOne();
        assertThat(err).contains("2 subsystems; choose one with --nqn");
        assertThat(run("identify", url, "--nqn", FakeSubsystem.NQN)).isZero();
    }

    @Test
    void perfReportsAndFailsOnAMiscompare() throws IOException {
        String[] arguments = {url, "--rw=randrw", "--verify", "--json", "--time=0.2", "--warm-up=0", "--depth=64"};
        assertThat(run("perf", arguments)).isZero();
        assertThat(err).contains("OVERWRITING 6 MiB", "--depth 31");
        assertThat(json().get("iops").asLong()).isPositive();
        assertThat(json().get("latency_us").fieldNames()).toIterable().contains("mean", "p50", "p99", "p999");
        assertThat(json().get("errors").asInt(-1)).isZero();

        target.subsystem.before = exchange -> exchange.skipped = exchange.is(IoOpcode.WRITE);
        assertThat(run("perf", arguments)).isOne();
        assertThat(json().get("errors").asInt()).isPositive();
        assertThat(err).contains("miscompare");
    }

    @ParameterizedTest
    @CsvSource({
        "--depth=0, 2, more than zero",
        "--depth=5000, 2, 1 to 4095",
        "--time=-1, 2, not a number of seconds",
        "--mtu=1500, 2, carries 1024",
        "--mtu=1024, 2, are for rdma://",
        "--timeout=0, 2, more than zero",
        "--nqn=, 2, an NQN has",
        "--bs=1000, 1, block size",
        "--bs=1M, 1, at most 131072 bytes",
        "--range=1G, 1, past the namespace",
        "--namespace=7, 1, no namespace 7"
    })
    void perfNamesBadInput(String option, int exitCode, String cause) {
        assertThat(run("perf", url, option)).isEqualTo(exitCode);
        assertThat(err).contains(cause);
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "0, 1", "700, 100", "333, 5000001"})
    void copiesOddRangesAndLeavesTheirNeighbours(int offset, int length) throws IOException {
        byte[] content = new byte[length];
        new SplittableRandom(1).nextBytes(content);
        Path source = Files.write(folder.resolve("in"), content);
        Arrays.fill(disk, (byte) 7);
        byte[] expected = disk.clone();
        System.arraycopy(content, 0, expected, offset, length);
        assertThat(run("copy-in", source.toString(), url, "--force", "--offset=" + offset))
                .isZero();
        assertThat(Arrays.mismatch(disk, expected)).isEqualTo(-1);

        Path copy = folder.resolve("out");
        assertThat(run("copy-out", url, copy.toString(), "--offset=" + offset, "--length=" + length))
                .isZero();
        assertThat(Files.mismatch(copy, source)).isEqualTo(-1);
    }

    @Test
    void aHighNamespaceIdIsReadAndShownWithoutASign() {
        assertThat(run("perf", url, "--namespace=4294967294")).isOne();
        assertThat(err).contains("has no namespace 4294967294");
    }

    @Test
    void copyInNeitherOverwritesNorTruncates() throws IOException {
        String source = Files.writeString(folder.resolve("in"), "new data").toString();
        disk[7] = 1;
        assertThat(run("copy-in", source, url)).isOne();
        assertThat(err).contains("--force overwrites");
        assertThat(run("copy-in", source, url, "--offset=" + (disk.length - 7))).isOne();
        assertThat(err).contains("do not fit");
        assertThat(IntStream.range(0, disk.length).filter(i -> disk[i] != 0)).containsExactly(7);
        assertThat(run("copy-in", source, url, "--offset=8")).isZero();
    }

    @Test
    void copyOutKeepsTheOldFileUntilTheNewOneIsWhole() throws IOException {
        Path file = Files.writeString(folder.resolve("out"), "old");
        assertThat(run("copy-out", url, file.toString())).isOne();
        assertThat(err).contains("--force replaces");
        target.subsystem.after = exchange -> exchange.status = exchange.is(IoOpcode.READ) ? Status.INTERNAL_ERROR : 0;
        assertThat(run("copy-out", url, file.toString(), "--force")).isOne();
        assertThat(file).hasContent("old");
        assertThat(folder.toFile().list()).containsExactly("out");

        target.subsystem.after = _ -> {};
        assertThat(run("copy-out", url, file.toString(), "--force")).isZero();
        assertThat(file).hasSize(disk.length);
    }

    @Test
    void copyOutReplacesNoImageThatIsServed() throws IOException {
        Path image = folder.resolve("disk.img");
        try (BlockDevice _ = Images.open(image, ImageOptions.defaults().withSizeBytes(8192))) {
            Path link = Files.createSymbolicLink(folder.resolve("link"), image);
            for (Path name : List.of(image, link)) {
                assertThat(run("copy-out", url, name.toString(), "--length=1M", "--force"))
                        .isOne();
                assertThat(err).contains("another target");
            }
            Files.delete(link);
            Files.createSymbolicLink(link, Path.of(image + ".nvmeof"));
            for (String name : List.of(image + ".nvmeof", image + ".reservations", link.toString())) {
                assertThat(run("copy-out", url, name, "--force")).isOne();
                assertThat(err).contains("belongs to an image");
            }
        }
        assertThat(image).hasSize(8192);
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("disk.img", "disk.img.nvmeof", "link");
    }

    @Test
    void aKeyFileMayBeInUtf16WithAByteOrderMark() throws IOException {
        String key = "DHHC-1:00:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACtVQoZ:\r\n";
        Path file = Files.writeString(folder.resolve("key"), key, StandardCharsets.UTF_16);

        assertThat(run("discover", url, "--host-nqn=h", "--dhchap-secret=" + file))
                .as(err)
                .isZero();
    }

    private int run(String command, String... arguments) {
        StringWriter results = new StringWriter();
        StringWriter log = new StringWriter();
        int exitCode = Main.commandLine()
                .setOut(new PrintWriter(results))
                .setErr(new PrintWriter(log))
                .execute(Stream.concat(Stream.of(command), Stream.of(arguments)).toArray(String[]::new));
        out = results.toString();
        err = log.toString();
        return exitCode;
    }

    private JsonNode json() throws IOException {
        return new ObjectMapper().readTree(out);
    }
}
