package io.nvmeof.target.embed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.rdma.link.udp.Loopback;
import io.nvmeof.target.fault.Fault;
import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
class EmbeddedTargetTest {
    private static final int MIB = 1 << 20;

    @TempDir
    Path folder;

    @Test
    void anImageKeepsItsDataAndItsName() throws IOException {
        Path image = folder.resolve("disk.img");
        MemorySegment data = Arena.ofAuto().allocate(4096).fill((byte) 7);
        String nqn;
        try (EmbeddedTarget target = EmbeddedTarget.builder()
                .file(image, ImageOptions.defaults().withSizeBytes(MIB).withBlockBytes(4096))
                .start()) {
            nqn = target.nqn();
            assertThat(target.endpoints()).isEmpty();
            target.connect().namespace(1).write(3, data);
        }
        try (EmbeddedTarget target = EmbeddedTarget.builder().file(image).start()) {
            assertThat(target.nqn()).isEqualTo(nqn);
            assertThat(target.connect().namespace(1).compare(3, data)).isTrue();
        }
    }

    @Test
    void everyListenerLeadsToTheSameDisk() throws IOException {
        MemorySegment data = Arena.ofAuto().allocate(512).fill((byte) 9);
        try (EmbeddedTarget target = EmbeddedTarget.builder()
                .memory(MIB)
                .listen(Transport.RDMA)
                .listen(Transport.RDMA)
                .listen(Transport.TCP)
                .listen(Transport.TCP)
                .start()) {
            target.connect().namespace(1).write(0, data);
            assertThat(target.endpoints()).hasSize(4).doesNotHaveDuplicates().startsWith(target.endpoint());
            for (Endpoint endpoint : target.endpoints()) {
                Namespace disk = target.initiator()
                        .connect(endpoint, target.nqn(), HostOptions.DEFAULT)
                        .namespace(1);
                assertThat(disk.compare(0, data)).isTrue();
            }
        }
    }

    @Test
    void theApiShowsTheSubsystem() throws IOException {
        try (EmbeddedTarget target =
                        EmbeddedTarget.builder().nqn("disk").memory(MIB).api().start();
                InputStream reply =
                        target.apiUri().resolve("v1/subsystems").toURL().openStream()) {
            assertThat(reply).asString(StandardCharsets.UTF_8).contains("\"nqn\":\"disk\"");
        }
    }

    @Test
    void aFailedStartLeavesNothingBehind() throws IOException {
        Path image = folder.resolve("disk.img");
        String address = Loopback.randomAddress().getHostAddress();
        TargetBuilder builder = EmbeddedTarget.builder()
                .file(image, ImageOptions.defaults().withSizeBytes(MIB))
                .api(address + ":9420")
                .listen("rdma://" + address)
                .listen("tcp://" + address);
        try (ServerSocket _ = new ServerSocket(Endpoint.DEFAULT_PORT, 1, InetAddress.ofLiteral(address))) {
            assertThatThrownBy(builder::start).hasMessageContaining("the port is in use");
        }
        assertThat(folder).isEmptyDirectory();
        builder.start().close();
    }

    /** The host's own timeouts are beyond the test's, so only the target can end the wait. */
    @ParameterizedTest
    @CsvSource({
        "RDMA, NEVER_COMPLETE",
        "TCP, HOLD",
        ", NEVER_COMPLETE",
        "RDMA, SILENCE",
        "TCP, SILENCE",
        "RDMA, DROP_PACKET"
    })
    void noFaultHoldsUpClosing(Transport transport, FaultAction action) throws IOException {
        TargetBuilder builder = EmbeddedTarget.builder().memory(MIB);
        CompletableFuture<Command> flush;
        try (EmbeddedTarget target = (transport == null ? builder : builder.listen(transport)).start()) {
            Controller controller = target.connect(
                    HostOptions.DEFAULT.withKeepAliveTimeout(Duration.ZERO).withCommandTimeout(Duration.ofHours(1)));
            Fault fault = target.faults().add(FaultRule.of(action));
            flush = controller.ioQueues().getFirst().executeAsync(new Command().flush(controller.namespace(1)));
            Awaitility.await().forever().until(() -> fault.hits() > 0);
        }
        assertThat(flush).isDone();
    }

    @Test
    void misuseIsNamed() throws IOException {
        assertThatThrownBy(EmbeddedTarget.builder()::start).hasMessageContaining("needs a namespace");
        EmbeddedTarget target = EmbeddedTarget.builder().memory(MIB).start();
        assertThatThrownBy(target::apiUri).hasMessageContaining("the API is off");
        target.close();
        target.close();
        assertThatThrownBy(target::connect).hasMessageContaining("has been closed");
    }

    @Test
    void aJvmWithoutFlagsIsToldWhichToAddAndThoseSuffice() throws IOException, InterruptedException {
        String refusal = runProgram(List.of(), 1);
        List<String> flags = Pattern.compile("--add-\\S+")
                .matcher(refusal)
                .results()
                .map(MatchResult::group)
                .toList();
        assertThat(flags).hasSize(3);
        assertThat(runProgram(flags, 0)).contains("2048 blocks");
    }

    private String runProgram(List<String> flags, int exitStatus) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(flags);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Program.class.getName()));
        Process program = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(program.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(program.waitFor()).as(output).isEqualTo(exitStatus);
        return output;
    }

    /** It ends only if closing the target leaves no thread running. */
    static final class Program {
        private Program() {}

        public static void main(String[] arguments) throws IOException {
            ImageOptions mapped = ImageOptions.defaults().withSizeBytes(MIB).withBackend(ImageOptions.Backend.MAPPED);
            try (EmbeddedTarget target = EmbeddedTarget.builder()
                    .file(Path.of("disk.img"), mapped)
                    .listen(Transport.RDMA)
                    .api()
                    .start()) {
                System.out.println(target.connect().namespace(1).info().blockCount() + " blocks");
            }
        }
    }
}
