package io.nvmeof.target.app.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.target.app.config.ConfigFile;
import io.nvmeof.target.app.config.ConfigStore;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.embed.EmbeddedTarget;
import io.nvmeof.target.fault.Fault;
import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.fault.PacketKind;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Status;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a running target does to the images that it is given, and what it leaves behind. */
class ImageSafetyTest {
    private static final String NQN = "nqn.2026-01.io.example:disk";
    private static final int MIB = 1 << 20;

    @TempDir
    Path folder;

    @Test
    void aSavedConfigurationNeverCreatesAnImage() throws IOException {
        Path saved = folder.resolve("saved.yaml");
        try (ManagedTarget target = ManagedTarget.open(read("{path: disk.img, size: 1M}"))) {
            new ConfigStore(saved, null).save(target.config(), false);
        }
        Files.delete(folder.resolve("disk.img"));
        Files.delete(folder.resolve("disk.img.nvmeof"));
        TargetConfig config = ConfigFile.read(saved, List.of()).config();
        assertThatThrownBy(() -> ManagedTarget.check(config)).hasMessageContaining("disk.img: it is missing");
        assertThatThrownBy(() -> ManagedTarget.open(config)).hasMessageContaining("disk.img: it is missing");
    }

    @Test
    void norDoesOneThatWasSavedAsVersion1() throws IOException {
        Path saved = folder.resolve("saved.yaml");
        try (InputStream sample = ConfigFile.class.getResourceAsStream("version-1.yaml")) {
            Files.copy(sample, saved);
        }
        assertThatThrownBy(() -> ConfigFile.read(saved, List.of())).hasMessageContaining("disk.img is missing");
    }

    @Test
    void aWrittenSizeCreatesAnImageOnlyOnce() throws IOException {
        ManagedTarget.open(read("{path: disk.img, size: 1M}")).close();
        Files.move(folder.resolve("disk.img"), folder.resolve("away.img"));
        assertThatThrownBy(() -> read("{path: disk.img, size: 1M}"))
                .hasMessageContainingAll("disk.img is missing", "delete " + folder.resolve("disk.img.nvmeof"));
    }

    @Test
    void aFileOfNvmetcliGetsAdviceThatCanBeFollowed() throws IOException {
        ManagedTarget.open(read("{path: disk.img, size: 1M}")).close();
        assertThatThrownBy(() -> ManagedTarget.check(nvmetcli()))
                .hasMessageContaining("delete " + folder.resolve("disk.img.nvmeof"))
                .hasMessageNotContaining("leave out");
        Files.delete(folder.resolve("disk.img.nvmeof"));
        ManagedTarget.check(nvmetcli());
    }

    @Test
    void aFileOfNvmetcliServesWholeBlocksAsLinuxDoesButNoContainer() throws IOException {
        Path image = Files.write(folder.resolve("disk.img"), new byte[8192 + 512]);
        try (ManagedTarget target = ManagedTarget.open(nvmetcli())) {
            assertThat(target.namespaces()
                            .getFirst()
                            .namespace()
                            .volume()
                            .geometry()
                            .sizeBytes())
                    .isEqualTo(8192);
        }
        Files.write(image, Arrays.copyOf(HexFormat.of().parseHex("514649fb00000003"), 4096));
        assertThatThrownBy(() -> ManagedTarget.check(nvmetcli())).hasMessageContaining("qcow2");
    }

    @Test
    void aThousandCyclesLeaveNoMappingDescriptorOrSpace() throws IOException {
        Path image = folder.resolve("cycle.img");
        MemorySegment data = Arena.ofAuto().allocate(64 << 10).fill((byte) 1);
        NamespaceConfig added = NamespaceConfig.of(2, ImageOptions.Backend.AUTO, image, (long) MIB, null, false);
        try (ManagedTarget target = ManagedTarget.open(read("{backend: memory, size: 1M}"))) {
            target.start();
            try (Initiator initiator = Initiator.on(target.newInProcessHost())) {
                Controller host = initiator.connect(ManagedTarget.IN_PROCESS, NQN, HostOptions.DEFAULT);
                for (int cycle = 0; cycle < 1000; cycle++) {
                    target.update(config -> config.editSubsystem(NQN, old -> old.plus(added)));
                    transfer(host, IoOpcode.WRITE, data);
                    transfer(host, IoOpcode.READ, data);
                    target.update(config -> config.editSubsystem(
                            NQN, old -> old.editNamespace(2, disk -> disk.withSizeBytes(2L * MIB))));
                    if (cycle == 0) {
                        assertThat(holdersOf(image)).hasSizeGreaterThan(1);
                    }
                    target.update(config -> config.editSubsystem(NQN, old -> old.minusNamespace(2)));
                    Files.delete(image);
                }
                // A deleted file has its space for as long as anything holds it.
                Awaitility.await()
                        .untilAsserted(() -> assertThat(holdersOf(image)).isEmpty());
            }
        }
    }

    @Test
    void aReadThatMeetsATruncationFailsForAHostInTheProcess() throws IOException {
        Path image = folder.resolve("disk.img");
        byte[] ones = new byte[MIB];
        Arrays.fill(ones, (byte) 1);
        Files.write(image, ones);
        EmbeddedTarget target = EmbeddedTarget.builder()
                .file(image, ImageOptions.defaults().withReadOnly(true))
                .start();
        try (target;
                RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
            Controller host = target.connect();
            // The first packets are dropped, so the pages are sent again after the file has lost them.
            Fault loss =
                    target.faults().add(FaultRule.of(FaultAction.DROP_PACKET).packet(PacketKind.WRITE));
            Command read =
                    new Command().read(host.namespace(1), 0, Arena.ofAuto().allocate(8192));
            CompletableFuture<Command> done = host.ioQueues().getFirst().executeAsync(read);
            Awaitility.await().until(() -> loss.hits() > 0);
            file.setLength(512);
            loss.remove();
            assertThat(Status.code(done.join().status())).isEqualTo(Status.UNRECOVERED_READ_ERROR);
        }
    }

    private static void transfer(Controller host, int opcode, MemorySegment data) {
        Command command = new Command().start(opcode, 2);
        Commands.ReadWrite.encode(command.sqe(), opcode, 2, 0, (int) data.byteSize() / 512, 0);
        assertThat(host.ioQueues()
                        .getFirst()
                        .executeAsync(command.data(data))
                        .join()
                        .status())
                .isZero();
    }

    /** The mappings and descriptors of this process. */
    private static List<String> holdersOf(Path image) throws IOException {
        List<String> holders = new ArrayList<>(Files.readAllLines(Path.of("/proc/self/maps")));
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                holders.add(Files.readSymbolicLink(descriptor.toPath()).toString());
            } catch (NoSuchFileException _) {
                // It was that of the listing.
            }
        }
        return holders.stream().filter(line -> line.contains(image.toString())).toList();
    }

    private TargetConfig read(String namespace) throws IOException {
        return readFile("t.yaml", "ports: []\nsubsystems: {nqn: '" + NQN + "', namespaces: " + namespace + "}");
    }

    private TargetConfig nvmetcli() throws IOException {
        return readFile("config.json", """
            {"subsystems": [{"nqn": "a", "attr": {}, "namespaces": [
              {"nsid": 1, "enable": 1, "device": {"path": "disk.img"}}]}]}
            """);
    }

    private TargetConfig readFile(String name, String text) throws IOException {
        return ConfigFile.read(Files.writeString(folder.resolve(name), text), List.of())
                .config();
    }
}
