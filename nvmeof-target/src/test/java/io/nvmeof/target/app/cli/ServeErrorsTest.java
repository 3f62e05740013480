package io.nvmeof.target.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.lang.management.ManagementFactory;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** What {@code serve} says when it cannot start: one or two plain lines, and no file left behind. */
class ServeErrorsTest {
    private static final int FAILURE = 1;
    private static final int BAD_USAGE = 2;

    private final String address = "127.95." + new SplittableRandom().nextInt(256) + ".1";

    @TempDir
    private Path folder;

    @Test
    void aMissingFileNeedsASize() {
        assertThat(serve(FAILURE, "--listen", "rdma://" + address)).contains("disk.img", "size");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void anOverlayNeedsAnImageThatItMayPretendToWrite() {
        assertThat(serve(FAILURE, "--overlay", "--size=1M", "--listen=tcp://auto"))
                .contains("an overlay needs an image");
        assertThat(serve(BAD_USAGE, "--overlay", "--read-only")).contains("leave out --read-only");
        assertThat(serve(BAD_USAGE, "--overlay-memory=1M")).contains("needs --overlay");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aSizeThatDisagreesLeavesTheFileAlone() throws IOException {
        Path image = Files.write(folder.resolve("disk.img"), new byte[4096]);
        assertThat(serve(FAILURE, "--size", "1M", "--listen", "rdma://" + address))
                .contains("4096");
        assertThat(image).hasSize(4096);
    }

    @Test
    void anImageThatHasOutgrownItsSizeIsNoError() throws IOException {
        Path image = Files.write(folder.resolve("disk.img"), new byte[8192]);

        assertThat(Main.commandLine()
                        .setOut(new PrintWriter(Writer.nullWriter()))
                        .execute("serve", image.toString(), "--size=4k", "--check"))
                .isZero();
        assertThat(image).hasSize(8192);
    }

    @ParameterizedTest
    @ValueSource(strings = {"rdma", "tcp"})
    void aForeignAddressIsNamed(String transport) {
        assertThat(serve(FAILURE, "--size", "1M", "--allow-any-host", "--listen", transport + "://203.0.113.77"))
                .contains("203.0.113.77");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aContainerIsRefusedUnlessItIsDeclaredRaw() throws IOException {
        Path image = folder.resolve("disk.img");
        Files.write(image, Arrays.copyOf(HexFormat.of().parseHex("514649fb00000003"), 8192));
        assertThat(serve(FAILURE, "--check")).contains("qcow2", "qemu-img check");
        assertThat(Main.commandLine()
                        .setOut(new PrintWriter(Writer.nullWriter()))
                        .execute("serve", image.toString(), "--format=raw", "--check"))
                .isZero();
    }

    @Test
    void theManualAndTheHelpAgreeOnALargerImage() throws IOException {
        String rule = "A larger one is served as it is, and a smaller one is refused.";
        CommandLine serve = Main.commandLine().getSubcommands().get("serve");
        assertThat(String.join(" ", serve.getCommandSpec().findOption("--size").description()))
                .contains(rule);
        assertThat(Files.readAllLines(Path.of("../docs/reference/options.md")))
                .filteredOn(line -> line.startsWith("| `--size"))
                .singleElement()
                .asString()
                .contains(rule);
    }

    @Test
    void aBusyPortIsNamed() throws IOException {
        InetAddress local = InetAddress.ofLiteral(address);
        try (DatagramSocket udp = new DatagramSocket(4791, local);
                ServerSocket tcp = new ServerSocket(0, 1, local)) {
            assertThat(serve(FAILURE, "--size", "1M", "--listen", "rdma://" + address))
                    .contains(udp.getLocalPort() + "");
            String url = "tcp://" + address + ":" + tcp.getLocalPort();
            assertThat(serve(FAILURE, "--size", "1M", "--listen", url)).contains(url);
        }
        assertThat(folder).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({"--size, 1X, 1X", "--block-size, 1000, 4096", "--listen, udp://::1, udp", "--reactors, 0, reactors"})
    void aBadOptionIsBadUsage(String option, String value, String hint) throws IOException {
        Files.write(folder.resolve("disk.img"), new byte[4096]);
        assertThat(serve(BAD_USAGE, option, value)).contains(hint);
    }

    @Test
    void aRecordingThatCannotBeMadeStopsItBeforeItCreatesAnything() {
        String file = folder.resolve("a").toString();
        assertThat(serve(FAILURE, "--size=1M", "--capture", file + "/b")).contains("its folder does not exist");
        assertThat(serve(BAD_USAGE, "--size=1M", "--capture", folder + "/disk.img"))
                .contains("named twice");
        assertThat(serve(BAD_USAGE, "--size=1M", "--capture", file, "--trace", file))
                .contains("named twice");
        assertThat(serve(BAD_USAGE, "--size=1M", "--trace", file, "--trace-limit=1k"))
                .contains("at least 65536");
        assertThat(serve(BAD_USAGE, "--size=1M", "--snap-length=256")).contains("needs --capture");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aFailureAfterTheTargetHasStartedIsTheProcessesStatus() throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(flag -> flag.startsWith("--"))
                .forEach(command::add);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), BrokenBanner.class.getName()));
        command.addAll(List.of("serve", "--backend=memory", "--size=1M", "--listen=tcp://127.0.0.1:0"));

        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();

        assertThat(process.inputReader().readAllAsString()).contains("nvmeof: no banner");
        assertThat(process.waitFor()).isEqualTo(FAILURE);
    }

    static final class BrokenBanner {
        private BrokenBanner() {}

        public static void main(String[] arguments) {
            PrintWriter broken = new PrintWriter(Writer.nullWriter()) {
                @Override
                public void flush() {
                    throw new UncheckedIOException(new IOException("no banner"));
                }
            };
            System.exit(Main.commandLine().setOut(broken).execute(arguments));
        }
    }

    private String serve(int status, String... options) {
        List<String> arguments =
                new ArrayList<>(List.of("serve", folder.resolve("disk.img").toString()));
        arguments.addAll(List.of(options));
        StringWriter errors = new StringWriter();
        int actual = Main.commandLine().setErr(new PrintWriter(errors)).execute(arguments.toArray(String[]::new));
        assertThat(actual).as(errors.toString()).isEqualTo(status);
        assertThat(errors.toString().lines()).hasSizeBetween(1, 2).noneMatch(line -> line.contains("Exception"));
        return errors.toString();
    }
}
