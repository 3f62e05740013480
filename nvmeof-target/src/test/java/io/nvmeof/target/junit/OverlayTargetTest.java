package io.nvmeof.target.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.embed.EmbeddedTarget;
import io.nvmeof.target.fault.Fault;
import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.fault.Faults;
import io.nvmeof.target.host.CommandException;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.junit.NvmeTarget.Via;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

@NvmeTarget(image = OverlayTargetTest.IMAGE, transport = Via.TCP)
class OverlayTargetTest {
    static final String IMAGE = "target/overlay-target-test.img";

    private static final byte[] GOLDEN = "g".repeat(4096).getBytes(StandardCharsets.US_ASCII);
    private static final byte[] CHANGED = "c".repeat(4096).getBytes(StandardCharsets.US_ASCII);

    @BeforeAll
    static void writeImage() throws IOException {
        Files.createDirectories(Path.of(IMAGE).getParent());
        Files.write(Path.of(IMAGE), GOLDEN);
    }

    @AfterAll
    static void theImageNeverChanges() throws IOException {
        assertThat(Path.of(IMAGE)).hasBinaryContent(GOLDEN);
        Files.delete(Path.of(IMAGE));
    }

    @RepeatedTest(2)
    @NvmeTarget(image = IMAGE, namespaces = 2, blockSize = 4096)
    void eachTestAndEachNamespaceStartsFromTheImage(Controller host) throws IOException {
        assertThat(host.namespaces()).hasSize(2);
        for (Namespace disk : host.namespaces()) {
            assertThat(disk.info().blockCount()).isOne();
            assertThat(disk.compare(0, GOLDEN)).isTrue();
            disk.write(0, CHANGED);
            assertThat(disk.compare(0, CHANGED)).isTrue();
        }
    }

    @Test
    void aResetNeedsTheHostGoneOrForce(EmbeddedTarget target, Controller host) throws IOException {
        host.namespace(1).write(0, CHANGED);
        assertThatThrownBy(() -> target.reset(1)).hasMessageContaining("forceReset()");
        host.close();
        target.reset(1);

        Namespace disk = target.connect().namespace(1);
        assertThat(disk.compare(0, GOLDEN)).isTrue();
        disk.write(0, CHANGED);
        target.forceReset(1);
        assertThatThrownBy(() -> disk.write(0, CHANGED)).isInstanceOf(CommandException.class);
        assertThat(target.connect().namespace(1).compare(0, GOLDEN)).isTrue();
    }

    @Test
    void aReadAfterAPowerCutFindsTheOldData(EmbeddedTarget target, Faults faults) throws IOException {
        HostOptions eager = HostOptions.DEFAULT.withReconnect(Duration.ofMillis(1), Duration.ofSeconds(30));
        Namespace disk = target.connect(eager).namespace(1);
        Fault power = faults.add(FaultRule.of(FaultAction.POWER_LOSS));
        for (int round = 0; round < 10; round++) {
            disk.write(0, CHANGED);
            assertThat(power.cutPower()).isCompleted();
            byte[] found = new byte[GOLDEN.length];
            disk.read(0, found);
            assertThat(found).isEqualTo(GOLDEN);
        }
    }
}
