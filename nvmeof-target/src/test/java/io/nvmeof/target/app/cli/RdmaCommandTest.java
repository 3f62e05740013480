package io.nvmeof.target.app.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.json.JsonMapper;
import io.nvmeof.rdma.link.udp.Loopback;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class RdmaCommandTest {
    private final String address = Loopback.randomAddress().getHostAddress();

    @ParameterizedTest
    @CsvSource({"rping, -n5, 5", "ib_write_bw, -n5 -q2, 10", "ib_read_bw, -n5 -R, 5", "ib_send_lat, -n5 -s5k, 5"})
    void twoOfOursTestEachOther(String tool, String options, int messages) throws Exception {
        Run server = serve(tool);
        Run client = new Run(tool + " " + address + " --json " + options);
        for (Run end : List.of(client, server)) {
            assertThat(end.status.get()).as(end.err::toString).isZero();
            assertThat(new JsonMapper()
                            .readTree(end.out.toString())
                            .get("messages")
                            .asInt())
                    .isEqualTo(messages);
        }
    }

    @Test
    void aFabricDelaysBothDirections(@TempDir Path folder) throws Exception {
        Path profile = Files.writeString(folder.resolve("far.yaml"), "delay: 5ms");
        Run server = serve("ib_send_lat");
        Run client = new Run("ib_send_lat " + address + " -R -n5 --json --fabric " + profile);

        assertThat(client.status.get()).as(client.err::toString).isZero();
        assertThat(server.status.get()).as(server.err::toString).isZero();
        assertThat(new JsonMapper()
                        .readTree(client.out.toString())
                        .at("/latency_us/min")
                        .asDouble())
                .isGreaterThan(4990);
    }

    @ParameterizedTest
    @CsvSource({
        "9, 000011, 00:00:ff:ff:7f:00:00:01, an unknown path MTU",
        "3, 00zz11, 00:00:ff:ff:7f:00:00:01, unreadable keys",
        "3, 000001, 00:00:ff:ff:7f:00:00:01, queue pair 1",
        "3, 000011, 00:00:00:00:00:00:00:01, has the GID ::1",
        "3, 000011, 00:00:ff:ff:7f:00:00:01, left before the test had ended"
    })
    void aBadClientGetsAClearError(char mtu, String queuePair, String gidEnd, String cause) throws Exception {
        Run server = serve("ib_write_bw");
        String greeting = "6.06" + "\0".repeat(20) + mtu + "\0";
        String keys = "0000:0001:%s:000000:00000000:%s:%s%s:00000000:\0"
                .formatted(queuePair, "0".repeat(16), "00:".repeat(8), gidEnd);
        try (Socket client = new Socket(address, 18_515)) {
            client.getOutputStream().write((greeting + keys).getBytes(US_ASCII));
            client.shutdownOutput();
            assertThat(server.status.get()).isOne();
        }
        assertThat(server.err.toString()).contains(cause);
    }

    @ParameterizedTest
    @CsvSource({
        "ib_atomic_bw, ib_send_lat",
        "rping -n 5, --iterations is for a client",
        "rping 127.0.0.1 --listen 127.0.0.2, --listen is for a server",
        "rping 127.0.0.1 -s 64k, --size goes from 1 to 65535",
        "ib_send_lat 127.0.0.1 -q 2, --queue-pairs is for ib_write_bw",
        "ib_read_bw 127.0.0.1 -n 5 -D 1, without --time",
        "ib_read_bw 127.0.0.1 -n 0, more than zero"
    })
    void badUsageNamesTheOption(String arguments, String cause) throws Exception {
        Run run = new Run(arguments);
        assertThat(run.status.get()).isEqualTo(2);
        assertThat(run.err.toString()).containsIgnoringCase(cause);
    }

    private Run serve(String tool) throws InterruptedException {
        Run server = new Run(tool + " --json --listen " + address);
        while (server.err.getBuffer().isEmpty()) {
            Thread.sleep(5);
        }
        assertThat(server.err.toString()).startsWith("ready");
        return server;
    }

    private static final class Run {
        final StringWriter out = new StringWriter();
        final StringWriter err = new StringWriter();
        final CompletableFuture<Integer> status;

        Run(String arguments) {
            status = CompletableFuture.supplyAsync(
                    () -> Main.commandLine("rdma")
                            .setOut(new PrintWriter(out))
                            .setErr(new PrintWriter(err))
                            .execute(("rdma " + arguments).split(" ")),
                    action -> Thread.ofPlatform().daemon().start(action));
        }
    }
}
